package topology_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/incident/topology"
)

func Example() {
	fmt.Println(topology.ReadCSV(strings.NewReader("caller,callee\nweb,cart\ncart,db\nweb,cart\n")))
	// Output: [{web cart 2} {cart db 3}] <nil>
}

func TestReadCSV(t *testing.T) {
	for in, want := range map[string]string{
		"Callee;Caller\ncart;web\n":                   "[{web cart 2}] <nil>",
		"Map\n\nSource Service\tTarget Service\na\tb": "[{a b 4}] <nil>",
		"parent,child,callCount\nweb,cart,12\n":       "[{web cart 2}] <nil>",
		"service,depends_on\nweb,\"cart, db\"\ndb,\n": "[{web cart 2} {web db 2}] <nil>",
		"caller,callee\nweb,cart\n,db\n":              "[] line 3 has a callee but no caller",
		"caller,callee\nweb,cart\nca":                 "[] line 3 stops after 1 of its 2 cells",
		"caller,callee\nweb,cart,db\n":                "[] line 2 has 3 cells",
	} {
		calls, err := topology.ReadCSV(strings.NewReader(in))
		if got := fmt.Sprint(calls, err); !strings.HasPrefix(got, want) || !topology.Recognise([]byte(in)) {
			t.Errorf("%q = %s, recognised %t; want %s", in, got, topology.Recognise([]byte(in)), want)
		}
	}
}

func TestHeaderIsRequired(t *testing.T) {
	for _, in := range []string{"", "web,cart\ncart,db\n", "upstream,downstream\nweb,cart\n"} {
		if _, err := topology.ReadCSV(strings.NewReader(in)); err == nil || !strings.Contains(err.Error(), "caller,callee") {
			t.Errorf("%q gave %v, want an error that shows the header", in, err)
		}
	}
}
