"""Getting an installation ready, and finding out what is wrong with one."""
