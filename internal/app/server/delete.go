package server

import (
	"net/http"
	"time"

	"github.com/casebook/casebook/internal/store/purge"
)

// deleteRequest names its case in the body, since an interrupted deletion leaves
// no session for a path to name.
type deleteRequest struct {
	// One of Session and OlderThan, such as 90d, selects the cases.
	Session   string `json:"session,omitempty"`
	OlderThan string `json:"older_than,omitempty"`
	// Yes deletes. Without it, the reply only lists what would go.
	Yes bool `json:"yes,omitempty"`
}

func (s *server) deleteCases(c *call, in deleteRequest) (plan purge.Plan, err error) {
	selected := purge.Selection{Queued: s.active}
	switch {
	case (in.Session == "") == (in.OlderThan == ""):
		return plan, refuse(http.StatusBadRequest, "give one of session and older_than")
	case in.Session != "":
		selected.IDs = []string{in.Session}
	default:
		age, err := purge.ParseAge(in.OlderThan)
		if err != nil {
			return plan, refuse(http.StatusBadRequest, "%v", err)
		}
		selected.Before = time.Now().Add(-age)
	}
	if !in.Yes {
		return purge.Prepare(s.store, selected)
	}
	return purge.Run(c.Context(), s.store, selected, func(plan purge.Plan) error {
		for _, doomed := range plan.Cases {
			s.Log.Info("deleting", "session", doomed.Session, "by", c.caller.Name)
		}
		return nil
	})
}
