package logs

import (
	"bytes"
	"fmt"
	"strconv"
)

// Rules compare values as text. This file adds the spellings that they expect.

// addUnpadded repeats 0x00000017, as some exporters write it, as Windows' own 0x17.
func (p *parser) addUnpadded(name string, value []byte) {
	digits := bytes.TrimLeft(value[len("0x"):], "0")
	if len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF")) > 0 {
		return
	}
	if len(digits) == 0 {
		digits = value[:1]
	}
	p.add(name, p.join("0x", view(digits)))
}

// addRegistryNames describes event 4657, a change to a registry value, as Sysmon would.
func (p *parser) addRegistryNames() {
	const deleted, dword = "%%1906", "%%1876"
	key := p.get("ObjectName")
	for _, root := range [...]struct{ kernel, sysmon string }{
		{`\REGISTRY\MACHINE\SYSTEM\ControlSet001`, `HKLM\System\CurrentControlSet`},
		{`\REGISTRY\MACHINE\SYSTEM\ControlSet002`, `HKLM\System\CurrentControlSet`},
		{`\REGISTRY\MACHINE`, "HKLM"},
		{`\REGISTRY\USER`, "HKU"},
	} {
		if n := len(root.kernel); len(key) >= n && bytes.EqualFold(key[:n], []byte(root.kernel)) {
			key = p.join(root.sysmon, view(key[n:]))
			break
		}
	}
	p.alias("TargetObject", p.join(view(key), `\`, view(firstKnown(p.get("ObjectValueName"), []byte("(Default)")))))
	p.alias("Image", p.get("ProcessName"))
	if operation := p.get("OperationType"); string(operation) == deleted || contains(operation, "deleted") {
		p.add("EventType", p.join("DeleteValue"))
		return
	}
	details := p.get("NewValue")
	if kind := string(p.get("NewValueType")); kind == dword || kind == "REG_DWORD" {
		if n, err := strconv.ParseUint(view(details), 0, 32); err == nil {
			details = fmt.Appendf(nil, "DWORD (0x%08x)", n)
		}
	}
	p.add("EventType", p.join("SetValue"))
	p.alias("Details", details)
}
