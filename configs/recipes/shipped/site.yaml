# The weights that `--model site` loads. docs/models/site.md has the commands.
classes:
  excavator: Excavator
  dump_truck: dump truck
  wheel_loader: wheel loader
  person: Person
ignore: [machinery]
epochs: 16
validations: 1    # only at the end, so the validation pictures do not choose the weights
