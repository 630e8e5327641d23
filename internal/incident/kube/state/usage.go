package state

import (
	"cmp"
	"slices"
	"strings"
)

// A Usage is a row of kubectl top pods: the CPU that a pod uses, or one of its containers.
type Usage struct {
	Namespace, Pod string
	// Container is empty where the row is for the whole pod.
	Container string
	CPU       Amount
}

const (
	usageKind = "usage"
	cpuColumn = "CPU(cores)"
)

// parseUsageHeader returns nil unless line is the header of kubectl top pods.
func parseUsageHeader(line string) *header {
	if !strings.HasSuffix(line, "MEMORY(bytes)") {
		return nil
	}
	columns := strings.Fields(line)
	if !slices.Contains(columns, "NAME") || !slices.Contains(columns, cpuColumn) {
		return nil
	}
	return &header{kind: usageKind, columns: columns, needed: len(columns)}
}

func listedUsage(meta Meta, cell func(string) string) *Usage {
	u := &Usage{Namespace: meta.Namespace, Pod: cmp.Or(cell("POD"), meta.Name), CPU: Amount{cell(cpuColumn), meta.Seen}}
	if cell("POD") != "" {
		u.Container = meta.Name
	}
	return u
}
