"""The panes and bars. They draw what they are given and read nothing themselves."""
