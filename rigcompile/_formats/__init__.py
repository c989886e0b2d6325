"""Reading model and motion files, and writing glTF. `table` lists the formats."""
