"""Built-in methods: one file each, named by the method's id."""
