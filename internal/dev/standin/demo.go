package standin

import "testing"

// ForDemo starts the services from which a demo is recorded, and returns the
// environment that points at them. That is nil for a demo that asks none.
func ForDemo(tb testing.TB, name string) map[string]string {
	tb.Helper()
	if name != "careless-domain" {
		return nil
	}
	server, err := Start(Demo())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Close)
	env := server.Env()
	env["CASEBOOK_RESOLVER"] = server.Resolver()
	return env
}
