// Matches a name to a pattern with `*`, `?` and one range in brackets. `flags` must be 0.
int fnmatch(const char *pattern, const char *name, int flags);
