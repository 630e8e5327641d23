package state

import "strings"

// An ErrorClass is an error that says where its cause lies, in any language's words.
type ErrorClass string

// The classes of error.
const (
	// NoConnectionsLeft is a server that has all the clients that it allows.
	NoConnectionsLeft ErrorClass = "no connections left"
	// LoginRefused is a server that does not accept the user or the password.
	LoginRefused ErrorClass = "login refused"
	// NameUnresolved is a host's name that DNS did not answer.
	NameUnresolved ErrorClass = "name unresolved"
	// PortTaken is a port on which another process already listens.
	PortTaken ErrorClass = "port taken"
)

var errorClasses = []struct {
	class   ErrorClass
	phrases []string
}{
	{NoConnectionsLeft, []string{"too many connections", "too many clients", "max number of clients", "remaining connection slots", "max_client_conn", "max_user_connections"}},
	{LoginRefused, []string{
		"access denied for user", "password authentication failed", "login failed for user", "wrongpass", "noauth ", "login was refused", "ora-01017",
		"authenticationfailed", "error: authentication failed", "sasl authentication failed",
	}},
	{NameUnresolved, []string{
		"no such host", "unknownhost", "enotfound", "eai_again", "in name resolution", "not resolve host", "service not known", "translate host name",
		"host not found in upstream", "server misbehaving",
	}},
	{PortTaken, []string{"address already in use", "was already in use", "eaddrinuse"}},
}

// Classify returns the class of the error in a message, if it has one.
func Classify(message string) ErrorClass {
	message = strings.ToLower(message)
	for _, c := range errorClasses {
		if containsAny(message, c.phrases) {
			return c.class
		}
	}
	return ""
}

// An Engine is a kind of datastore or queue.
type Engine string

var engines = []struct {
	engine Engine
	port   string
	// words occur in the names of its drivers, or only in its errors.
	words []string
}{
	{"MySQL", "3306", []string{"mysql", "mariadb"}},
	{"PostgreSQL", "5432", []string{"postgres", "psycopg", "pq: ", "pgx", "npgsql", "too many clients already", "remaining connection slots"}},
	{"Redis", "6379", []string{"redis", "jedis", "valkey", "max number of clients"}},
	{"MongoDB", "27017", []string{"mongo"}},
	{"SQL Server", "1433", []string{"sqlserver", "sqlclient"}},
	{"RabbitMQ", "5672", []string{"rabbit", "amqp"}},
	{"Kafka", "9092", []string{"kafka"}},
	{"Elasticsearch", "9200", []string{"elasticsearch", "opensearch"}},
	{"Cassandra", "9042", []string{"cassandra"}},
	{"memcached", "11211", []string{"memcache"}},
}

// EngineIn returns the engine that a message mentions, if any.
func EngineIn(message string) Engine {
	message = strings.ToLower(message)
	for _, e := range engines {
		if containsAny(message, e.words) || strings.Contains(message, ":"+e.port+":") {
			return e.engine
		}
	}
	return ""
}

// EngineOn returns the engine that usually listens on a port, if any.
func EngineOn(port string) Engine {
	for _, e := range engines {
		if e.port == port {
			return e.engine
		}
	}
	return ""
}

func containsAny(s string, phrases []string) bool {
	for _, phrase := range phrases {
		if strings.Contains(s, phrase) {
			return true
		}
	}
	return false
}
