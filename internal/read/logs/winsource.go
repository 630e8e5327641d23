package logs

// channelOf supplies the channel for an export that names only the provider.
func channelOf(provider []byte) string {
	var buf [64]byte
	switch string(fold(buf[:], view(provider))) {
	case "microsoftwindowssecurityauditing", "securityauditing", "microsoftwindowseventlog", "eventlog":
		return "Security"
	case "microsoftwindowssysmon", "sysmon":
		return "Microsoft-Windows-Sysmon/Operational"
	case "microsoftwindowspowershell":
		return "Microsoft-Windows-PowerShell/Operational"
	case "servicecontrolmanager":
		return "System"
	}
	return ""
}

// windowsService gives Sigma's name for a channel, mostly by how it starts.
func windowsService(name []byte) string {
	var buf [96]byte
	channel, _ := cutPrefix(fold(buf[:], view(name)), "microsoftwindows")
	switch string(channel) {
	case "security":
		return "security"
	case "system":
		return "system"
	case "application":
		return "application"
	case "sysmonoperational":
		return "sysmon"
	case "powershelloperational", "powershellcoreoperational":
		return "powershell"
	case "windowspowershell":
		return "powershell-classic"
	}
	for _, c := range [...]struct{ prefix, service string }{
		{"applicationexperience", "application-experience"},
		{"applocker", "applocker"},
		{"appmodelruntime", "appmodel-runtime"},
		{"appxdeploymentserver", "appxdeployment-server"},
		{"appxpackaging", "appxpackaging-om"},
		{"bitsclient", "bits-client"},
		{"capi2", "capi2"},
		{"certificateservicesclientlifecyclesystem", "certificateservicesclient-lifecycle-system"},
		{"codeintegrity", "codeintegrity-operational"},
		{"diagnosisscripted", "diagnosis-scripted"},
		{"dnsclient", "dns-client"},
		{"dnsserveranalytic", "dns-server-analytic"},
		{"dnsserver", "dns-server"},
		{"driverframeworks", "driver-framework"},
		{"ldapclient", "ldap"},
		{"lsaoperational", "lsa-server"},
		{"microsoftiisconfiguration", "iis-configuration"},
		{"microsoftservicebusclient", "microsoft-servicebus-client"},
		{"msexchangemanagement", "msexchange-management"},
		{"ntlm", "ntlm"},
		{"openssh", "openssh"},
		{"printserviceadmin", "printservice-admin"},
		{"printserviceoperational", "printservice-operational"},
		{"securitymitigations", "security-mitigations"},
		{"shellcore", "shell-core"},
		{"smbclientconnectivity", "smbclient-connectivity"},
		{"smbclientsecurity", "smbclient-security"},
		{"smbserverconnectivity", "smbserver-connectivity"},
		{"taskscheduler", "taskscheduler"},
		{"terminalserviceslocalsessionmanager", "terminalservices-localsessionmanager"},
		{"windowsdefender", "windefend"},
		{"windowsfirewallwithadvancedsecurity", "firewall-as"},
		{"wmiactivity", "wmi"},
	} {
		if hasPrefix(channel, c.prefix) {
			return c.service
		}
	}
	return ""
}
