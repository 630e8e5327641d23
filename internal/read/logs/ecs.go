package logs

import "strings"

// sysmonName gives the name that Sigma rules use for a field of the Elastic Common
// Schema, as fold writes it.
func sysmonName(folded []byte) string {
	switch string(folded) {
	case "processcommandline":
		return "CommandLine"
	case "processexecutable":
		return "Image"
	case "processpid":
		return "ProcessId"
	case "processworkingdirectory":
		return "CurrentDirectory"
	case "processpeoriginalfilename", "filepeoriginalfilename":
		return "OriginalFileName"
	case "processpecompany":
		return "Company"
	case "processpedescription":
		return "Description"
	case "processpeproduct":
		return "Product"
	case "processparentcommandline":
		return "ParentCommandLine"
	case "processparentexecutable":
		return "ParentImage"
	case "processparentpid":
		return "ParentProcessId"
	case "filepath":
		return "TargetFilename"
	case "registrypath":
		return "TargetObject"
	case "registrydatastrings":
		return "Details"
	case "dnsquestionname":
		return "QueryName"
	case "sourceip":
		return "SourceIp"
	case "sourceport":
		return "SourcePort"
	case "destinationip":
		return "DestinationIp"
	case "destinationport":
		return "DestinationPort"
	case "destinationdomain":
		return "DestinationHostname"
	case "networktransport":
		return "Protocol"
	case "username":
		return "User"
	case "powershellfilescriptblocktext":
		return "ScriptBlockText"
	case "servicename":
		return "ServiceName"
	}
	return ""
}

// addSysmonNames gives the ECS fields from first on their names in the original
// event, out of which Elastic's shippers move them.
func (p *parser) addSysmonNames(first int) {
	for i, n := first, len(p.fields); i < n; i++ {
		var buf [32]byte
		if f := &p.fields[i]; f.path != "" || strings.IndexByte(f.name, '.') > 0 {
			if name := sysmonName(fold(buf[:], f.path, f.name)); name != "" {
				p.alias(name, p.value(f))
			}
		}
	}
	// These events have names of their own for the same things.
	switch number(p.get("EventID")) {
	case 7:
		p.alias("ImageLoaded", p.get("TargetFilename"))
	case 8, 10:
		p.alias("SourceImage", p.get("Image"))
	case 17, 18:
		p.alias("PipeName", p.get("file.name"))
	case 400, 403, 600, 800:
		p.alias("HostApplication", p.get("CommandLine"))
	case 4624, 4625, 4768, 4769, 4771:
		p.alias("IpAddress", p.get("SourceIp"))
		p.alias("TargetUserName", p.get("User"))
	case 4688:
		p.alias("NewProcessName", p.get("Image"))
	}
}

// readProcessECS reads the start of a process from any shipper that writes ECS.
func (p *parser) readProcessECS(first int) bool {
	if p.get("process.command_line") == nil || string(p.get("event.category")) != "process" {
		return false
	}
	p.Source = Source{Category: "process_creation"}
	for _, product := range [...]string{"windows", "linux", "macos"} {
		if string(p.get("host.os.type")) == product {
			p.Source.Product = product
		}
	}
	p.addSysmonNames(first)
	return true
}
