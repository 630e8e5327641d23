package sigma

import "strings"

// Rules for a category are written with Sysmon's fields. This file finds them in the
// events of Windows' Security log.

// securityCategory returns the category of an event, and how to read its fields.
func (m *Matcher) securityCategory() (string, mapping) {
	switch m.first("EventID") {
	case "4688":
		return "process_creation", securityProcess
	case "4657": // to which the reader has added Sysmon's fields
		if m.first("EventType") == "DeleteValue" {
			return "registry_delete", unmapped
		}
		return "registry_set", unmapped
	case "4663":
		if m.first("ObjectType") == "File" {
			return "file_access", securityFile
		}
	}
	return "", unmapped
}

// processValues returns what event 4688 has for a field of Sysmon's event 1.
func (m *Matcher) processValues(name string) [][]byte {
	switch name {
	case "Image":
		return m.lookUp("NewProcessName")
	case "ParentImage":
		return m.lookUp("ParentProcessName")
	case "ProcessId":
		return m.lookUp("NewProcessId")
	case "ParentProcessId":
		return m.lookUp("ProcessId")
	case "LogonId":
		return m.lookUp("SubjectLogonId")
	case "OriginalFileName": // which is the file's name, unless it was renamed
		image := m.first("NewProcessName")
		return m.spellings(image[strings.LastIndexByte(image, '\\')+1:])
	case "IntegrityLevel":
		label := m.first("MandatoryLabel")
		return m.spellings(label, integrityLevels[label])
	case "User": // the target is named only if it differs from the creator
		if target := m.first("TargetUserName"); target != "" && target != "-" {
			return m.account(target, m.first("TargetDomainName"), m.first("TargetLogonId"))
		}
		fallthrough
	case "ParentUser":
		return m.account(m.first("SubjectUserName"), m.first("SubjectDomainName"), m.first("SubjectLogonId"))
	}
	return nil
}

// fileValues returns what event 4663 has for a field of a file's access.
func (m *Matcher) fileValues(name string) [][]byte {
	switch name {
	case "FileName":
		return m.lookUp("ObjectName")
	case "Image":
		return m.lookUp("ProcessName")
	}
	return nil
}

var integrityLevels = map[string]string{"S-1-16-4096": "Low", "S-1-16-8192": "Medium", "S-1-16-12288": "High", "S-1-16-16384": "System"}

// serviceAccounts are known by their fixed logon ids, since the Security log may give
// them the machine's name.
var serviceAccounts = map[string]string{"0x3e7": "SYSTEM", "0x3e5": "LOCAL SERVICE", "0x3e4": "NETWORK SERVICE"}

// account gives an account's name as it was logged, and as DOMAIN\name.
func (m *Matcher) account(name, domain, logonID string) [][]byte {
	m.spellings(name)
	if service := serviceAccounts[strings.ToLower(logonID)]; service != "" {
		domain, name = "NT AUTHORITY", service
	}
	if start := len(m.text); name != "" && domain != "" {
		m.text = append(append(append(m.text, domain...), '\\'), name...)
		m.raw = append(m.raw, m.text[start:])
	}
	return m.raw
}

// spellings makes those of the texts that are not empty a field's values.
func (m *Matcher) spellings(texts ...string) [][]byte {
	m.raw = m.raw[:0]
	for _, text := range texts {
		if start := len(m.text); text != "" {
			m.text = append(m.text, text...)
			m.raw = append(m.raw, m.text[start:])
		}
	}
	return m.raw
}
