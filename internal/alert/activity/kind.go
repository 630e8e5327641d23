package activity

// A Kind is a kind of activity. The groups below follow OCSF's event classes.
type Kind string

// Authentication. The record's Auth says whether a sign-in worked.
const (
	SignIn       Kind = "sign_in"
	Impersonated Kind = "impersonated"  // the actor took over the target's session or identity
	FactorDenied Kind = "factor_denied" // the password was right, and the second factor was refused or ignored
)

// Account change and user access management. The target is the account.
const (
	AccountCreated  Kind = "account_created"
	AccountRemoved  Kind = "account_removed"
	AccountLocked   Kind = "account_locked"
	AccountWeakened Kind = "account_weakened" // its password or tickets became easier to steal or forge
	PasswordReset   Kind = "password_reset"
	FactorReset     Kind = "factor_reset" // a second factor was removed
	KeyCreated      Kind = "key_created"  // an access key, a token or another lasting credential
	RoleGranted     Kind = "role_granted" // any role or group that is not an administrator's
	AdminGranted    Kind = "admin_granted"
)

// Entity management: changes to who may sign in, and to what watches them.
const (
	AppAuthorized      Kind = "app_authorized"
	TrustChanged       Kind = "trust_changed" // a federation, an identity provider or a domain trust
	DirectoryChanged   Kind = "directory_changed"
	SignInWeakened     Kind = "sign_in_weakened"
	LoggingStopped     Kind = "logging_stopped"
	LoggingReduced     Kind = "logging_reduced"
	LogCleared         Kind = "log_cleared"
	TracesHidden       Kind = "traces_hidden" // a clock or a file's date was changed, or a record of what ran was deleted
	ProtectionDisabled Kind = "protection_disabled"
	FirewallOpened     Kind = "firewall_opened"
	TrafficCaptured    Kind = "traffic_captured"
)

// Data and credentials.
const (
	StorageOpened       Kind = "storage_opened" // to everyone
	DataShared          Kind = "data_shared"    // with someone outside
	DataExported        Kind = "data_exported"
	DataDownloaded      Kind = "data_downloaded" // one file or repository
	DataEncrypted       Kind = "data_encrypted"  // with a key that its owner may not hold
	DataDestroyed       Kind = "data_destroyed"
	RecoveryDestroyed   Kind = "recovery_destroyed" // a backup, a key, or what guards them from deletion
	MailForwarded       Kind = "mail_forwarded"
	MailHidden          Kind = "mail_hidden"
	SecretRead          Kind = "secret_read"           // one secret, in the way provided for that
	SecretsExposed      Kind = "secrets_exposed"       // many at once, or a setting that lays them open
	CredentialStoreRead Kind = "credential_store_read" // LSASS, the SAM or a directory's passwords
)

// System activity. The target is the program, service, task or machine.
const (
	ProcessRun          Kind = "process_run"
	ProcessInjected     Kind = "process_injected"
	RemoteCommand       Kind = "remote_command"
	ShellOpened         Kind = "shell_opened" // in a container or a virtual machine, through its platform
	ServiceInstalled    Kind = "service_installed"
	TaskCreated         Kind = "task_created"
	AutostartAdded      Kind = "autostart_added"
	SystemHooked        Kind = "system_hooked" // the system will load the actor's code as part of itself
	PrivilegedContainer Kind = "privileged_container"
	ElevationAbused     Kind = "elevation_abused" // a way round User Account Control, or from a service to SYSTEM
	Discovery           Kind = "discovery"
	CapacityAdded       Kind = "capacity_added"   // what stolen cloud keys are spent on: regions, GPUs, models and bulk mail
	AttackToolUsed      Kind = "attack_tool_used" // the target is the name that it gave
)

// Findings of the product that wrote the record. The target is what it found.
const (
	ThreatDetected Kind = "threat_detected"
	RiskDetected   Kind = "risk_detected"
)

// Kinds returns every kind.
func Kinds() []Kind {
	return []Kind{
		SignIn, Impersonated, FactorDenied,
		AccountCreated, AccountRemoved, AccountLocked, AccountWeakened, PasswordReset, FactorReset, KeyCreated, RoleGranted, AdminGranted,
		AppAuthorized, TrustChanged, DirectoryChanged, SignInWeakened, LoggingStopped, LoggingReduced, LogCleared, TracesHidden, ProtectionDisabled, FirewallOpened, TrafficCaptured,
		StorageOpened, DataShared, DataExported, DataDownloaded, DataEncrypted, DataDestroyed, RecoveryDestroyed, MailForwarded, MailHidden, SecretRead, SecretsExposed, CredentialStoreRead,
		ProcessRun, ProcessInjected, RemoteCommand, ShellOpened, ServiceInstalled, TaskCreated, AutostartAdded, SystemHooked, PrivilegedContainer, ElevationAbused, Discovery, CapacityAdded, AttackToolUsed,
		ThreatDetected, RiskDetected,
	}
}
