package sigma

// Limits on rules. A file or rule past one is rejected, with the reason.
const (
	maxFileBytes    = 4 << 20
	maxArchiveBytes = 256 << 20 // unpacked
	maxRules        = 50_000
	maxTotalTerms   = 1_000_000
	bytesPerTerm    = 128 // what long values count as, towards that total

	maxTerms          = 50_000  // values and operators in a rule, once modifiers and names are expanded
	maxValueBytes     = 8 << 20 // all the values of a rule, once expanded
	maxRegexpBytes    = 8 << 10
	maxConditionBytes = 8 << 10
	maxNesting        = 32 // brackets and "not" in a condition

	maxMembers     = 64   // rules named by one correlation
	maxChain       = 8    // correlations stacked on one another
	maxPaths       = 1024 // ways from one correlation down to detection rules
	maxGroupFields = 16   // fields that one correlation groups by and measures
	maxSpanDays    = 3650
)
