"""`python run.py ...` is the same as the installed `scenewatch ...`."""

from pipeline.cli.main import main

if __name__ == "__main__":
    main()
