"""A network as arrays, and the conversion of other libraries' graphs into one."""
