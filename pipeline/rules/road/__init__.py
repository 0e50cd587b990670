"""Road incidents, speeds and traffic figures. docs/roads.md says what each one means."""
