package inteltest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// An object is part of a reply. The replies share no types with the code that
// reads them, so that a wrong name there fails a test.
type object = map[string]any

type service struct {
	name, pattern string
	keyHeader     string // "" if no key is needed
	value         func(*http.Request) string
	reply         func(r *http.Request, value string, record Record) (status int, body any)
}

func services() []service {
	inPath := func(r *http.Request) string { return r.PathValue("value") }
	inForm := func(name string) func(*http.Request) string {
		return func(r *http.Request) string { return r.FormValue(cmp.Or(name, r.PathValue("field"))) }
	}
	return []service{
		{"abuseipdb", "GET /abuseipdb/check", "Key", inForm("ipAddress"), abuseIPDB},
		{"virustotal", "GET /virustotal/{collection}/{value}", "x-apikey", virusTotalValue, virusTotal},
		{"threatfox", "POST /threatfox/{$}", "Auth-Key", threatFoxValue, threatFox},
		{"urlhaus", "POST /urlhaus/{field}/{$}", "Auth-Key", inForm(""), urlhaus},
		{"malwarebazaar", "POST /malwarebazaar/{$}", "Auth-Key", inForm("hash"), malwareBazaar},
		{"ipapi", "GET /ipapi/{value}/json/{$}", "", inPath, ipapi},
		{"passive_dns", "GET /passive_dns/{value}", "", inPath, passiveDNS},
		{"rdap", "GET /registry/{class}/{value}", "", inPath, rdap},
	}
}

func (s *Server) handler(service service) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value := service.value(r)
		record, fault := s.receive(service.name, value)
		if service.keyHeader != "" && r.Header.Get(service.keyHeader) != Key {
			fault = BadKey
		}
		if fault != "" {
			fail(w, r, service.name, fault)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if raw, ok := record.Raw[service.name]; ok {
			fmt.Fprint(w, raw)
			return
		}
		status, body := service.reply(r, value, record)
		respond(w, status, body)
	}
}

func respond(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a client that has left can fail this
}

func fail(w http.ResponseWriter, r *http.Request, service string, fault Fault) {
	page := fmt.Sprintf("<html>\n%s %v</html>", r.URL, r.Header)
	switch fault {
	case RateLimited:
		if service == "passive_dns" {
			respond(w, http.StatusPaymentRequired, object{"data": nil, "metaData": object{"millisUntilResourcesAvailable": time.Hour.Milliseconds()}})
			return
		}
		w.Header().Set("Retry-After", "3600")
		http.Error(w, page, http.StatusTooManyRequests)
	case Unavailable:
		http.Error(w, page, http.StatusServiceUnavailable)
	case BadKey:
		http.Error(w, page, http.StatusUnauthorized)
	case Hangs:
		<-r.Context().Done()
	case Malformed:
		fmt.Fprint(w, page)
	case Oversized:
		fmt.Fprint(w, strings.Repeat(" ", 5<<20))
	}
}

func abuseIPDB(_ *http.Request, value string, record Record) (int, any) {
	data := object{"ipAddress": value, "isWhitelisted": nil, "abuseConfidenceScore": record.AbuseScore, "isp": nil, "totalReports": 0, "lastReportedAt": nil}
	if record.AbuseScore > 0 {
		data["totalReports"], data["numDistinctUsers"], data["lastReportedAt"] = 41, 9, seen()
	}
	return http.StatusOK, object{"data": data}
}

func virusTotalValue(r *http.Request) string {
	if r.PathValue("collection") == "urls" {
		decoded, _ := base64.RawURLEncoding.DecodeString(r.PathValue("value")) // a bad id has no record
		return string(decoded)
	}
	return r.PathValue("value")
}

func virusTotal(_ *http.Request, value string, record Record) (int, any) {
	if record.Malicious+record.Harmless == 0 {
		return http.StatusNotFound, object{"error": object{"code": "NotFoundError", "message": "not found"}}
	}
	return http.StatusOK, object{"data": object{"id": value, "attributes": object{
		"last_analysis_stats":           object{"malicious": record.Malicious, "suspicious": 0, "undetected": 0, "harmless": record.Harmless, "timeout": 2},
		"last_analysis_date":            seen().Unix(),
		"popular_threat_classification": object{"suggested_threat_label": record.Malware},
	}}}
}

type threatFoxQuery struct {
	Term string `json:"search_term"`
	Hash string `json:"hash"`
}

// readThreatFox leaves the body to be read again. A bad query has no record.
func readThreatFox(r *http.Request) (query threatFoxQuery) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &query)
	return query
}

func threatFoxValue(r *http.Request) string {
	query := readThreatFox(r)
	return query.Term + query.Hash
}

// threatFox answers search_ioc with what is listed, and search_hash only with what a sample contacts.
func threatFox(r *http.Request, value string, record Record) (int, any) {
	byHash := readThreatFox(r).Hash != ""
	if record.Malware == "" || byHash != (record.Contacts != "") {
		return http.StatusOK, object{"query_status": "no_result", "data": "no results"}
	}
	switch subject, _ := indicator.Parse(value); {
	case byHash:
		value = record.Contacts
	case subject.Type == indicator.IP:
		value = urlHost(value) + ":443"
	}
	return http.StatusOK, object{"query_status": "ok", "data": []object{
		{"ioc": value, "threat_type": "botnet_cc", "malware_printable": record.Malware, "confidence_level": 100, "tags": nil},
	}}
}

func urlHost(host string) string {
	if strings.Contains(host, ":") {
		return "[" + host + "]"
	}
	return host
}

func urlhaus(r *http.Request, value string, record Record) (int, any) {
	if record.Malware == "" {
		return http.StatusOK, object{"query_status": "no_results"}
	}
	entry := object{"url": value, "url_status": "online", "threat": "malware_download", "date_added": seen().Format(time.DateTime) + " UTC"}
	if r.PathValue("field") == "url" {
		entry["query_status"] = "ok"
		return http.StatusOK, entry
	}
	entry["url"] = "http://" + urlHost(value) + "/payload"
	return http.StatusOK, object{"query_status": "ok", "url_count": "1", "urls": []object{entry}}
}

func malwareBazaar(_ *http.Request, _ string, record Record) (int, any) {
	if record.Malware == "" {
		return http.StatusOK, object{"query_status": "hash_not_found"}
	}
	return http.StatusOK, object{"query_status": "ok", "data": []object{{"signature": record.Malware, "tags": nil, "first_seen": seen().Format(time.DateTime)}}}
}

func ipapi(_ *http.Request, value string, record Record) (int, any) {
	l := record.Location
	if l == (intel.Location{}) {
		return http.StatusOK, object{"ip": value, "error": true, "reason": "Reserved IP Address"}
	}
	return http.StatusOK, object{"ip": value, "city": l.City, "country_code": l.CountryCode, "country_name": l.Country, "asn": fmt.Sprint("AS", l.ASN), "org": l.Org}
}

func passiveDNS(r *http.Request, _ string, record Record) (int, any) {
	offset, _ := strconv.ParseUint(r.FormValue("offset"), 10, 16) // 0 by default
	rest := record.Resolutions[min(int(offset), len(record.Resolutions)):]
	data := []object{}
	for _, found := range rest[:min(len(rest), 100)] {
		data = append(data, object{
			"query": found.Name, "answer": found.Value, "rrtype": strings.ToLower(found.Type),
			"firstSeenTimestamp": max(0, found.FirstSeen.UnixMilli()), "lastSeenTimestamp": max(0, found.LastSeen.UnixMilli()),
		})
	}
	return http.StatusOK, object{"responseCode": http.StatusOK, "count": len(record.Resolutions), "size": len(data), "data": data}
}
