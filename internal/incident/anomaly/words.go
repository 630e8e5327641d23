package anomaly

// FailureWords are the words by which a log line tells of a failure, in lower
// case and separated by white space.
const FailureWords = `error errors exception traceback fail fails failed failing failure fatal panic crash crashed killed
	abort aborted refused denied rejected unable cannot unavailable unreachable unhealthy timeout timed deadline
	exceeded exhausted deadlock corrupt corrupted overflow oom segfault`
