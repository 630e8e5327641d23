package patterns

import (
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// phrases are how the usual datastores, runtimes and client libraries name a fault, in
// lower case and separated by commas. The first that an entry has gives its symptom.
var phrases = []struct {
	symptom anomaly.Symptom
	// server is set for what a datastore says, which a client only repeats.
	server bool
	list   string
}{
	{anomaly.Connections, true, "too many connections,too many clients,remaining connection slots,max number of clients," +
		"max_user_connections,too many open connections,no more connections allowed"},
	{anomaly.Locks, true, "holding the lock,still waiting for,lock wait timeout,lock timeout,deadlock detected,deadlock found," +
		"metadata lock,could not obtain lock,database is locked"},
	{anomaly.Rejected, true, "access denied for user,password authentication failed,wrongpass,noauth authentication,unknown database," +
		"no such host,unknownhost,unknown host,name or service not known,failure in name resolution,enotfound,eai_again"},
	{anomaly.SlowQueries, true, "due to statement timeout,maximum statement execution time,max_statement_time exceeded"},
	{anomaly.Exceptions, true, "read-only option,read only replica,read-only transaction,super-read-only"},
	{anomaly.Memory, true, "oom command not allowed"},
	{anomaly.Memory, false, "out of memory,outofmemory,cannot allocate memory"},
	{anomaly.Disk, false, "no space left,disk is full,disk full"},
	{anomaly.Saturation, false, "too many open files,pool exhausted,pool is exhausted,queue is full,queue full," +
		"no free worker,shedding,connection from pool,connection is not available,queuepool limit,max_children,worker_connections are not enough"},
}

// faultIn returns the symptom that an entry names, or "".
func faultIn(entry string) (symptom anomaly.Symptom, server bool) {
	entry = strings.ToLower(entry)
	for _, p := range phrases {
		for phrase := range strings.SplitSeq(p.list, ",") {
			if startsAWord(entry, phrase) && (phrase != "still waiting for" || strings.Contains(entry, "lock")) {
				return p.symptom, p.server
			}
		}
	}
	return "", false
}

// startsAWord tells ENOTFOUND from FileNotFoundError.
func startsAWord(entry, phrase string) bool {
	for {
		before, after, found := strings.Cut(entry, phrase)
		if !found || before == "" || before[len(before)-1]-'a' >= 26 {
			return found
		}
		entry = after
	}
}

var (
	// hungUp matches how a server says that its client stopped waiting.
	hungUp = text.Pattern(`(?i)broken ?pipe|client (?:disconnected|closed|prematurely|abort)|aborted connection|could not (?:send|receive) data (?:to|from) client`)
	// badStatement matches how a datastore refuses a statement that is wrong, or does not fit its schema or its data.
	badStatement = text.Pattern(`(?i)\b(?:column|relation|table|function) \S+ (?:of relation \S+ )?does(?: not|n't) exist|unknown column|syntax error at or near|` +
		`error in your sql syntax|violates [\w -]+ constraint|duplicate entry|duplicate key|invalid input syntax|(?:value|data) too long for|\bwrongtype\b`)
	// saidByRedis matches the errors that are its own, and that do not name it.
	saidByRedis = text.Pattern(`(?i)max number of clients|wrongpass|noauth auth|oom command not|read only replica|misconf |maxretriesperrequest`)
	// expired matches how clients refuse a server's certificate for its age.
	expired = text.Pattern(`(?i)certificate (?:has |is )?expired|cert_has_expired|certificateexpired|validity check failed`)
	// starting and stopping match what programs say as they do.
	starting = text.Pattern(`(?i)\b(?:starting|started|listening|ready (?:for|to accept) connections)\b`)
	stopping = text.Pattern(`(?i)\b(?:shut ?down|shutting down|ready to exit|exiting|received sig(?:term|int|quit)|terminated)\b`)
	// ofAPart matches a line about the end of a job, a connection or an earlier run, and not of the program.
	ofAPart = text.Pattern(`(?i)was shut down|\b(?:background|child|job|task|thread|connection|session|client|rewrite|saving|autovacuum)\b|with success|successfully`)
	// listens matches the port on which a program says that it listens.
	listens = text.Pattern(`(?i)(?:\bport[ =:"]+|(?:listen\w*(?: for [a-z ]+?)?|running|serving|addr(?:ess)?)\W+(?:on|at)?\W*(?:https?://)?[\w.\[\]:-]*:)(\d{2,5})\b`)
	// address matches a host and a port, and site a URL's host that has no port.
	address = text.Pattern(`\b((?:\d{1,3}\.){3}\d{1,3}|[a-zA-Z][\w-]*(?:\.[\w-]+)*):(\d{2,5})\b`)
	site    = text.Pattern(`https?://([a-zA-Z][\w-]*(?:\.[\w-]+)+)`)
	// spelledOut matches a host and a port that stand apart, as urllib3, libpq, curl, Ruby and Java write them.
	spelledOut = text.Pattern(`(?:\bhost ?[=:] ?['"]?|\b(?:at|for) "|\bto )([a-zA-Z][\w.-]*|(?:\d{1,3}\.){3}\d{1,3})` +
		`(?:['"]?(?: \([^)]*\))?,? port ?[=: ] ?|/(?:<unresolved>|[\d.]+):)(\d{2,5})\b`)
)

// peerIn returns what an entry says of the far end of a call. The last address is
// taken, since a socket's error gives the local one first.
func peerIn(entry string) (peer anomaly.Peer) {
	for _, m := range address().FindAllStringSubmatch(entry, -1) {
		if !sourceFile().MatchString(m[1]) {
			peer.Address = m[0]
		}
	}
	if m := spelledOut().FindStringSubmatch(entry); m != nil {
		peer.Address = m[1] + ":" + m[2]
	}
	if m := site().FindStringSubmatch(entry); m != nil && peer.Address == "" {
		peer.Name = m[1]
	}
	if peer.Technology = anomaly.ClientOf(entry); saidByRedis().MatchString(entry) {
		peer.Technology = "redis"
	}
	return peer
}

// sourceFile matches what stands before a line number or a clock's minutes, and is no host.
var sourceFile = text.Pattern(`\.(?:go|py|js|ts|java|rb|php|cs|rs|c|cc|cpp|kt|scala)$|\dT\d\d$|^T\d\d$|^(?:line|code|status|error|pid)$`)
