package patterns

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

func (m *Miner) logs(service string) {
	if m.logged == nil {
		m.logged = map[string]bool{}
	}
	m.logged[service] = true
}

// serviceOf returns the service of which a log is one replica's, as cart-2.log is if
// there is a cart-1.log or other evidence knows cart. Otherwise it returns the name.
func (m *Miner) serviceOf(log string) string {
	stem := anomaly.ReplicaStem(log)
	if stem == "" || m.known[log] && !m.known[stem] {
		return log
	}
	for other := range m.logged {
		if m.known[stem] || other != log && anomaly.ReplicaStem(other) == stem {
			return stem
		}
	}
	return log
}

// names returns every service that a line may speak of.
func (m *Miner) names() map[string]bool {
	names := map[string]bool{}
	maps.Copy(names, m.known)
	for log := range m.logged {
		names[m.serviceOf(log)] = true
	}
	return names
}

// byService moves each anomaly from its log to its service, and names the replica
// where at least as many others are free of that symptom.
func (m *Miner) byService(found []anomaly.Anomaly) []anomaly.Anomaly {
	service, replicas := map[string]string{}, map[string]int{}
	for log := range m.logged {
		service[log] = m.serviceOf(log)
		replicas[service[log]]++
	}
	type symptomOf struct {
		service string
		anomaly.Symptom
	}
	ill := map[symptomOf][]string{}
	for _, a := range found {
		if at := (symptomOf{service[a.Service], a.Symptom}); a.Strength >= anomaly.Convincing && !slices.Contains(ill[at], a.Service) {
			ill[at] = append(ill[at], a.Service)
		}
	}
	for i, a := range found {
		name := cmp.Or(service[a.Service], a.Service)
		if sharing := ill[symptomOf{name, a.Symptom}]; slices.Contains(sharing, a.Service) && 2*len(sharing) <= replicas[name] {
			found[i].Replica, found[i].What = a.Service, "its replica "+a.Service+strings.TrimPrefix(a.What, "it")
		}
		found[i].Service, found[i].Peer.Name = name, cmp.Or(service[a.Peer.Name], a.Peer.Name)
	}
	return found
}

// banners are what well-known programs write in their own logs, as they start or as a matter of routine.
var banners = map[string]string{
	"starting PostgreSQL": "postgres", "database system is ready": "postgres", "Redis version=": "redis", "Valkey version=": "redis",
	"mariadbd: ready for": "mysql", "mysqld: ready for": "mysql", "[Note] InnoDB:": "mysql",
	"checkpoint starting:": "postgres", "checkpoint complete:": "postgres", "automatic vacuum of table": "postgres", "Process holding the lock:": "postgres",
	"Background saving ": "redis", "DB saved on disk": "redis", "[MY-0": "mysql",
}

// technologies says what each log is of, by its name or its banner.
func (m *Miner) technologies() map[string]anomaly.Technology {
	found := map[string]anomaly.Technology{}
	for log := range m.logged {
		found[log] = anomaly.TechnologyNamed(log)
	}
	for _, s := range m.shapes {
		for banner, name := range banners {
			if found[s.service].Name == "" && strings.Contains(s.samples[0].text, banner) {
				found[s.service] = anomaly.TechnologyNamed(name)
			}
		}
	}
	return found
}

// A Launch is a line in which a service says that it is starting.
type Launch struct {
	Service     string
	Time        time.Time
	File, Quote string
	Line        int
}

// maxLaunches is how often a line may come and still be one that a program writes only as it starts.
const maxLaunches = 20

// Components returns the services that have a log, with the ports on which they say
// that they listen, and each line in which one says that it starts.
func (m *Miner) Components() (components []anomaly.Component, launches []Launch) {
	m.flush()
	byName, technology := map[string]*anomaly.Component{}, m.technologies()
	for log := range m.logged {
		name := m.serviceOf(log)
		byName[name] = cmp.Or(byName[name], &anomaly.Component{Name: name, Source: anomaly.Logs})
		byName[name].Technology = max(byName[name].Technology, technology[log].Name)
	}
	announced := map[string]bool{}
	for _, s := range m.shapes {
		line := s.samples[0].text
		if s.weight() > 0 || len(s.samples) > maxLaunches || !anomaly.Says(line, "starting started listening listen running serving ready socket") {
			continue
		}
		c := byName[m.serviceOf(s.service)]
		for _, sample := range s.samples {
			if port := listens().FindStringSubmatch(sample.text); port != nil && !slices.Contains(c.Addresses, ":"+port[1]) {
				c.Addresses = append(c.Addresses, ":"+port[1])
			}
		}
		if announced[s.service] || !starting().MatchString(line) || !announces(line, c.Name) {
			continue
		}
		announced[s.service] = true
		for _, sample := range s.samples {
			if a, _ := cite(sample, sample.at); sample.at != untimed {
				launches = append(launches, Launch{Service: c.Name, Time: a.Onset, File: a.File, Line: a.Line, Quote: a.Quote})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		components = append(components, *byName[name])
	}
	return components, launches
}

// announces reports whether a line about starting is about the program itself, and not a job of its.
func announces(line, service string) bool {
	_, after, _ := strings.Cut(strings.ToLower(line), "start")
	return anomaly.Says(line, "listening connections") || strings.Contains(after, strings.ToLower(service)) || anomaly.Says(after, "server application service version")
}
