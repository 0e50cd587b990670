"""From footage to a model-labelled data set."""
