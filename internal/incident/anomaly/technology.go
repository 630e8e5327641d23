package anomaly

import (
	"slices"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
)

// A Role says where a component can stand in a call graph.
type Role string

// The roles. An ordinary service has none.
const (
	// Datastore is called, and calls nothing.
	Datastore Role = "datastore"
	// Queue is called, and backs up when its consumers fail.
	Queue Role = "queue"
	// Proxy passes calls on.
	Proxy Role = "proxy"
	Host  Role = "host"
)

// A Technology is a well-known program. Its lists are of words, separated by spaces.
type Technology struct {
	Name string
	Role Role
	// names are what people call an instance, and clients what its libraries and errors do.
	names, clients string
	// generic are the words that could mean it or another of its sort.
	generic string
	// Port is the one that it listens on by default.
	Port string
}

// A pooler comes before its datastore, since its name may have both.
var technologies = []Technology{
	{"pgbouncer", Datastore, "pgbouncer pgpool pgcat", "", "postgres database db sql", "6432"},
	{"proxysql", Datastore, "proxysql", "", "mysql database db sql", "6033"},
	{"postgres", Datastore, "postgres postgresql pg pgsql", "psycopg psycopg2 asyncpg pgx pq npgsql psqlexception", "database db sql sqlexception jdbc", "5432"},
	{"mysql", Datastore, "mysql mysqld mariadb mariadbd", "pymysql mysql2 mysqli mysqldb", "database db sql sqlexception jdbc", "3306"},
	{"redis", Datastore, "redis valkey", "jedis ioredis redisson", "cache", "6379"},
	{"memcached", Datastore, "memcached memcache", "pymemcache gomemcache", "cache", "11211"},
	{"mongodb", Datastore, "mongodb mongo mongod", "pymongo mongoose", "database db", "27017"},
	{"elasticsearch", Datastore, "elasticsearch opensearch", "", "", "9200"},
	{"etcd", Datastore, "etcd", "etcdserver etcd3", "", "2379"},
	{"zookeeper", Datastore, "zookeeper", "keeperexception kazoo", "", "2181"},
	{"minio", Datastore, "minio seaweedfs", "", "s3", "9000"},
	{"managed datastore", Datastore, "dynamodb rds aurora cassandra clickhouse bigtable spanner cosmosdb", "", "database db", ""},
	{"kafka", Queue, "kafka redpanda", "sarama rdkafka", "broker", "9092"},
	{"rabbitmq", Queue, "rabbitmq rabbit", "amqp pika", "broker", "5672"},
	{"nats", Queue, "nats", "", "broker", "4222"},
	{"activemq", Queue, "activemq artemis", "jmsexception", "broker", "61616"},
	{"beanstalkd", Queue, "beanstalkd beanstalk", "greenstalk pheanstalk", "broker", "11300"},
	{"mosquitto", Queue, "mosquitto emqx", "mqtt paho", "broker", "1883"}, //nolint:misspell // a program's name
	{"nsq", Queue, "nsq nsqd", "", "broker", "4150"},
	{"pulsar", Queue, "pulsar", "", "broker", "6650"},
	{"nginx", Proxy, "nginx openresty", "", "", ""},
	{"haproxy", Proxy, "haproxy", "", "", ""},
	{"envoy", Proxy, "envoy", "", "", ""},
	{"traefik", Proxy, "traefik", "", "", ""},
	{"caddy", Proxy, "caddy caddyfile", "", "", ""},
	{"apache", Proxy, "apache apache2 httpd", "", "", ""},
	{"varnish", Proxy, "varnish", "", "", ""},
	{"kong", Proxy, "kong", "", "", ""},
	{"load balancer", Proxy, "elb alb nlb lb loadbalancer ingress", "", "", ""},
	{"host", Host, "", "", "", ""},
}

// TechnologyNamed returns the technology that has that Name or, failing that, the
// one that a component's name suggests. It is zero if there is none.
func TechnologyNamed(name string) Technology {
	said := Words(name)
	for _, t := range technologies {
		if t.Name == name || saysAny(said, t.names) {
			return t
		}
	}
	return Technology{}
}

// Answers reports whether a [Peer]'s Technology can mean this one.
func (t Technology) Answers(technology string) bool {
	return t.Name != "" && (technology == t.Name || saysAny([]string{technology}, t.generic))
}

// Fronts reports whether it pools the connections to another technology.
func (t Technology) Fronts(other Technology) bool {
	return t.Name != other.Name && t.Answers(other.Name)
}

// ClientOf returns the datastore or queue that a client's text speaks of: its Name,
// or else a generic word, or "".
func ClientOf(text string) string {
	said := Words(text)
	for _, t := range technologies {
		if (t.Role == Datastore || t.Role == Queue) && (saysAny(said, t.names) || saysAny(said, t.clients)) {
			return t.Name
		}
	}
	for _, t := range technologies {
		for word := range strings.FieldsSeq(t.generic) {
			if slices.Contains(said, word) {
				return word
			}
		}
	}
	return ""
}

// Words splits a name or a sentence into words, in lower case.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// KeyWords is [Words] for a name that may be in camel case.
func KeyWords(name string) []string { return Words(text.SplitCamel(name, ' ')) }

func saysAny(said []string, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if slices.Contains(said, word) {
			return true
		}
	}
	return false
}

// Says reports whether a text holds any of the words, which are separated by spaces.
func Says(text, words string) bool { return saysAny(Words(text), words) }

// ReplicaStem returns a name without the number or letter that tells replicas apart,
// as in cart-2. It returns "" if the name has none.
func ReplicaStem(name string) string {
	stem := strings.TrimRight(name, "0123456789")
	if n := len(name); stem == name && n > 2 && strings.ContainsRune("-_", rune(name[n-2])) && name[n-1] >= 'a' && name[n-1] <= 'f' {
		stem = name[:n-1]
	}
	if stem == name || len(name)-len(stem) > 3 {
		return ""
	}
	return strings.TrimRight(stem, "-_.")
}

// generated matches what a controller adds to a pod's name. Kubernetes draws on an
// alphabet without vowels, so that no word appears by chance.
var generated = text.Pattern(`(?:-[bcdfghjklmnpqrstvwxz2456789]{6,10})?-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// Workload returns a pod's name without what its controller added. Five letters
// alone may be a word, such as https.
func Workload(pod string) string {
	added := generated().FindString(pod)
	if len(added) <= len("-https") && !strings.ContainsAny(added, "2456789") {
		return pod
	}
	return strings.TrimSuffix(pod, added)
}
