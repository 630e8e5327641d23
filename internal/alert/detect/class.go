package detect

import (
	"strings"

	"github.com/casebook/casebook/internal/alert/sigma"
)

// The flags of a record's class, above its shape. Each says that it lacks something.
const (
	noPayload = 1 << (iota + 2)
	noTarget
	noSignIn
	noFields
)

// class sorts records by what spares the rules a search. See [view.isConstant].
func (v *view) class() sigma.Class {
	flags := uint32(v.shape)
	for i, lacks := range [...]bool{len(v.payload) == 0, len(v.activity.Target) == 0, v.Auth.Kind == "", !v.HasFields()} {
		if lacks {
			flags |= noPayload << i
		}
	}
	return sigma.Class{Name: string(v.activity.Kind), Flags: flags}
}

// isConstant reports whether a field is the same in every record of this one's class.
func (v *view) isConstant(name string) bool {
	flags := v.class().Flags
	switch name {
	case "casebook.kind", "casebook.activity":
		return true
	case "casebook.agent":
		return v.shape != request
	case "casebook.payload":
		return flags&noPayload != 0
	case "casebook.target":
		return flags&noTarget != 0
	case "casebook.signin":
		return flags&noSignIn != 0
	}
	return flags&noFields != 0 && !strings.HasPrefix(name, "casebook.")
}
