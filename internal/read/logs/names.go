package logs

// A role is what a field means, whatever its producer calls it.
type role uint8

const (
	noRole role = iota
	roleTime
	roleDate
	roleSrc
	roleDst
	roleDstPort
	roleUser
	roleHost
	roleProgram
	rolePID
	roleMessage
	roleEvent
	roleAction
	roleOutcome
	roleStatus
	roleMethod
	roleURI
	roleQuery
	roleRequest
	roleAgent
	roleReferer
	roleSite
	roleBytes
	roleForwarded
	roleCount
)

// roleOf knows the usual names of ECS, Splunk, CEF, LEEF, nginx, Caddy, Zeek,
// Suricata, identity providers and spreadsheets, as fold writes them.
func roleOf(path, name string) role {
	var buf [32]byte
	switch string(fold(buf[:], path, name)) {
	case "time", "timestamp", "ts", "datetime", "dateandtime", "eventtime", "timecreated", "timegenerated", "createdat",
		"createddatetime", "creationtime", "published", "rt", "devtime", "timelocal", "timeiso8601", "utctime",
		"timeutc", "timestamputc", "datetimeutc", "dateutc", "logtime", "starttime", "receivetime", "startutc", "edgestarttimestamp",
		"idtime", "timeunixnano", "tdate", "datecreate", "attributestime", "eventtimestamp", "eventdate", "logintime", "occurredat":
		return roleTime
	case "date", "day":
		return roleDate
	case "src", "srcip", "srcaddr", "srcaddress", "sourceip", "sourceaddress", "sourceipaddress", "source", "ip", "ipaddr",
		"ipaddress", "client", "clientip", "clientaddress", "clientipaddress", "cip", "remoteaddr", "remoteip",
		"remoteaddress", "remotehost", "remip", "rhost", "requestremoteip", "httprequestremoteip", "idorigh", "calleripaddress",
		"clienthost", "httprequestclientip", "datasrcip", "contextipaddress", "actorip", "actoripaddress", "userip", "remote", "attrremote", "addrremote",
		"descriptionipaddress", "detailsipaddress", "authdetailsipaddress", "attributeslocationip", "origingeolocationipaddress", "clientaddr",
		"originaddress":
		return roleSrc
	case "dst", "dstip", "dstaddr", "dstaddress", "dest", "destip", "destination", "destinationip", "destinationaddress",
		"sip", "serverip", "idresph":
		return roleDst
	case "dpt", "dport", "dstport", "destport", "destinationport", "idrespp":
		return roleDstPort
	case "user", "username", "usrname", "userid", "account", "accountname", "suser", "duser", "srcuser", "remoteuser",
		"csusername", "userprincipalname", "useremail", "actoralternateid", "login", "datasrcuser", "actoremail",
		"actoruseremail", "targetuseremail", "createdbylogin", "attributesactoremail", "loginname", "attruser":
		return roleUser
	case "host", "hostname", "computer", "computername", "dvchost", "devname", "device":
		return roleHost
	case "program", "process", "processname", "app", "appname", "application", "service", "servicename", "ident":
		return roleProgram
	case "pid", "processpid":
		return rolePID
	case "message", "msg", "raw", "log", "description", "details", "alertsignature", "logdesc":
		return roleMessage
	case "event", "eventtype", "eventname", "eventaction", "eventcategory", "name", "activity", "operation", "category",
		"cat", "type", "deviceeventclassid", "reason", "eventsname":
		return roleEvent
	case "action", "act", "verdict", "disposition":
		return roleAction
	case "outcome", "eventoutcome", "result", "outcomeresult", "resultstatus", "success", "authresult", "loginresult", "loginstatus":
		return roleOutcome
	case "status", "statuscode", "scstatus", "httpstatus", "response", "responsecode", "httpresponsestatuscode", "httprequeststatus",
		"downstreamstatus", "httpcode", "edgeresponsestatus":
		return roleStatus
	case "method", "csmethod", "verb", "httpmethod", "requestmethod", "httprequestmethod", "httphttpmethod", "httprequestrequestmethod",
		"clientrequestmethod":
		return roleMethod
	case "uri", "url", "path", "csuri", "csuristem", "requesturi", "requesturl", "requestpath", "urloriginal", "urlpath",
		"httpurl", "httprequestrequesturl", "clientrequesturi":
		return roleURI
	case "csuriquery", "query", "querystring", "urlquery", "args":
		return roleQuery
	case "request":
		return roleRequest
	case "useragent", "csuseragent", "agent", "httpuseragent", "httphttpuseragent", "useragentoriginal",
		"requestheadersuseragent", "requestclientapplication", "httprequestuseragent", "clientrequestuseragent":
		return roleAgent
	case "referer", "referrer", "csreferer", "httpreferer", "httpreferrer", "httprequestreferrer":
		return roleReferer
	case "cshost", "httphost", "httphostname", "requesthost", "vhost", "urldomain", "clientrequesthost":
		return roleSite
	case "scbytes", "bytes", "bodybytessent", "bytessent", "size", "httpresponsebodybytes":
		return roleBytes
	case "xff", "xforwardedfor", "httpxforwardedfor", "csxforwardedfor", "forwardedfor", "forwarded", "httpxff", "requestheadersxforwardedfor":
		return roleForwarded
	}
	return noRole
}
