//go:build !unix

package inputs

import "os"

func stampOf(*os.File) stamp { return stamp{} }
