package logs

// A Format names a layout of records.
type Format string

// The formats. Container wrapping and syslog headers give way to the format of
// the line inside them, if it has one.
const (
	Text       Format = "text"
	Syslog     Format = "syslog"
	Journald   Format = "journald"
	Access     Format = "access"
	WebError   Format = "web-error"
	W3C        Format = "w3c"
	JSON       Format = "json"
	CSV        Format = "csv"
	KeyValue   Format = "key-value"
	CEF        Format = "cef"
	LEEF       Format = "leef"
	Zeek       Format = "zeek"
	Suricata   Format = "suricata"
	CloudTrail Format = "cloudtrail"
	Auditd     Format = "auditd"
	Utmp       Format = "utmp"
	Container  Format = "container"
	Firewall   Format = "firewall"
	Windows    Format = "windows"
)

// A Source is a Sigma log source. Parts that do not apply are empty, and so is a
// category that follows from an event's id, which package sigma works out.
type Source struct {
	Product, Category, Service string
}

// Auth describes an attempt to authenticate. It is zero for other events.
type Auth struct {
	Outcome Outcome
	Kind    AuthKind
	// UnknownUser is true if the record says that the account does not exist.
	UnknownUser bool
}

// An Outcome says whether an attempt to authenticate, or a call, worked.
type Outcome string

// The outcomes.
const (
	Success Outcome = "success"
	Failure Outcome = "failure"
	Pending Outcome = "pending" // of a call: the record does not say
)

// An AuthKind says who reported an attempt, and how. One attempt often leaves
// records of several kinds, so count one kind at a time.
type AuthKind string

// The kinds of authentication event.
const (
	SSHPassword    AuthKind = "ssh-password"     // password or keyboard-interactive
	SSHPAMError    AuthKind = "ssh-pam-error"    // keyboard-interactive, which a "Failed" line may repeat
	SSHKey         AuthKind = "ssh-key"          // publickey, hostbased or GSSAPI
	SSHNone        AuthKind = "ssh-none"         // a client asking which methods there are
	SSHInvalidUser AuthKind = "ssh-invalid-user" // the notice that precedes any attempt
	PAM            AuthKind = "pam"              // PID ties it to the program's own lines
	LoginRecord    AuthKind = "utmp"             // wtmp or btmp
	AuditLogin     AuthKind = "audit-login"      // USER_LOGIN
	AuditAuth      AuthKind = "audit-auth"       // USER_AUTH
	WindowsLogon   AuthKind = "windows-logon"    // 4624 or 4625
	Kerberos       AuthKind = "kerberos"         // 4768 or 4771
	NTLM           AuthKind = "ntlm"             // 4776
	ConsoleLogin   AuthKind = "aws-console"      // CloudTrail
	ZeekSSH        AuthKind = "zeek-ssh"         // inferred from traffic
	VPN            AuthKind = "vpn"              // Cisco ASA or OpenVPN
	ServiceLogin   AuthKind = "service"          // a mail, file, database or web server's own line
	OtherLogin     AuthKind = "login"            // any other record that says so
	// NoAttempt has no outcome, as no credential was judged: the user signed out,
	// the client sent none, or the server's backend was down.
	NoAttempt AuthKind = "no-attempt"
)

func outcome(ok bool) Outcome {
	if ok {
		return Success
	}
	return Failure
}
