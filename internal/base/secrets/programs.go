package secrets

import (
	"regexp"
	"strings"
	"sync"
)

// usages says where programs take a credential that no flag's name announces.
// Each usage is an expression over the arguments, unquoted and between single
// spaces: SECRET is the credential, ARG is any argument but a flag, and ^ stands
// right after the program. A program with no usage takes none, though it has
// flags such as -p.
//
//nolint:misspell // mosquitto is a program
var usages = map[string][]string{
	// Databases and queues
	"mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlslap mysqlsh mariadb mariadb-dump mariadb-admin": {
		` -pSECRET`, ` password SECRET`},
	"mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell rabbitmqadmin": {` -p ?SECRET`},
	"sqlcmd osql isql bcp tsql mosquitto_pub mosquitto_sub":                                                   {` -P ?SECRET`},
	"sqlplus sqlldr rman expdp impdp exp imp dgmgrl":                                                          {` (?:userid=)?\w[\w$#]*/([^ @/]+)(?:@\S+)? `},
	"redis-cli valkey-cli": {` -a SECRET`, `(?i) auth (?:ARG )?SECRET $`, `(?i) (?:requirepass|masterauth) SECRET`},
	"rabbitmqctl":          {` (?:add_user|change_password|authenticate_user) ARG SECRET`},
	"db2":                  {`(?i) user ARG using SECRET`},
	"etcdctl":              {` --user[ =][^ :]+:(\S+)`, ` user add [^ :]+:(\S+)`},

	// Accounts and directories
	"useradd usermod groupadd groupmod": {` -[a-zA-Z]?p ?SECRET`},
	"htpasswd":                          {` -[a-zA-Z]*b[a-zA-Z]* (?:\S+ )*?ARG SECRET $`, ` -[a-zA-Z]*b[a-zA-Z]* (?:\S+ )*?ARG SECRET >`},
	"mosquitto_passwd":                  {` -b (?:-c )?ARG ARG SECRET`},
	"ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn": {` -[xLZ]*w ?SECRET`},
	"ldappasswd slappasswd": {` -x?[wsa] ?SECRET`},
	"kadmin kadmin.local":   {` -w SECRET`},
	"samba-tool":            {` user (?:create|add) ARG SECRET`, ` -U ?[^ %]+%(\S+)`},
	"dscl":                  {` -(?:passwd|authonly) ARG SECRET`, ` -P SECRET`},
	"security":              {`^ [a-z]+-[a-z-]+ (?:\S+ )*?-[pwP] SECRET`},

	// Windows and its shares
	"net net1": {`(?i)^ user (?:/\S+ )*[^ /]\S* ([^ /<>]\S*)`, `(?i)^ use (?:\S+ )*?(?:\\\\|https?:)\S+ (?:/\S+ )*([^ /<>]\S*)`, ` -U ?[^ %]+%(\S+)`},
	"psexec psexec64 paexec psservice pslist pskill psinfo psloglist psshutdown": {`(?i) [-/]p SECRET`},
	"pspasswd": {`^ (?:\\\\\S+ )?(?:-\w ARG )*[^ \\-]\S* SECRET $`, ` -p SECRET`},
	"schtasks tasklist taskkill systeminfo getmac driverquery gpresult": {`(?i) [-/]r?p ([^ /]\S*)`},
	"winrs xfreerdp wlfreerdp bitlocker netdom":                         {`(?i) [-/](?:p|pd|po|passwordd|passwordo):(\S+)`},
	"sc":        {`(?i) password= SECRET`},
	"setx":      {`(?i)^ (?:/m )?\w*(?:password|secret|token|key) SECRET`},
	"rasdial":   {`^ ARG [^ /]\S* ([^ /]\S*)`},
	"reg":       {`(?i) /v \S*password (?:/\S+ \S+ )*?/d SECRET`},
	"certutil":  {`(?i) -p SECRET`},
	"bitsadmin": {`(?i) /setcredentials ARG ARG ARG ARG SECRET`},
	"netsh":     {`(?i) key(?:material)?=([^ c]\S{7,})`},
	"smbclient smbget smbcacls smbtree rpcclient winexe pth-winexe wmic": {` (?:-U ?|--user[ =])[^ %]+%(\S+)`, `^ (?://|\\\\)\S+ SECRET`},
	"convertto-securestring": {`(?i)^(?: -(?:String|AsPlainText|Force))* SECRET`},
	"evil-winrm crackmapexec netexec nxc smbmap rdesktop hydra medusa": {` -p SECRET`},

	// Transfers and remote access
	"curl":                    {` (?:-[a-zA-Z]*[uUE] ?|--(?:proxy-user|user|cert)[ =])[^ :]*:(\S+)`, ` (?:-[a-zA-Z]*b ?|--cookie[ =])[^ =]+=(\S+)`, ` --oauth2-bearer SECRET`, ` (?:-x|--proxy) [^ :/]+:([^ /]+)@`},
	"http https xh":           {` (?:-a|--auth)[ =][^ :]+:(\S+)`},
	"lftp":                    {` -u ?[^ ,]+,(\S+)`},
	"sshpass":                 {`^(?: -[^p]\S*)* -p ?SECRET`},
	"ssh-keygen":              {` -[NP] ([^ -]\S*)`},
	"ncftp ncftpget ncftpput": {` -p SECRET`},
	"ipmitool ipmiutil":       {` -[Pky] ?SECRET`, ` set password ARG SECRET`},
	"iscsiadm":                {` -n \S*password\S* -v SECRET`},
	"rclone":                  {`^ config (?:\S+ )*?(?:pass|password|key|secret_access_key) SECRET`, `^ obscure SECRET`},
	"pihole":                  {` -a -p SECRET`, `^ setpassword SECRET`},
	"racadm":                  {` -p SECRET`},
	"wpa_passphrase":          {`^ ARG SECRET`},
	"nmcli":                   {` (?:password|\S+\.psk|\S+\.password) SECRET`},
	"x11vnc vncviewer":        {` -storepasswd SECRET`},
	"ngrok":                   {` (?:add-)?authtoken SECRET`},
	"snmpwalk snmpget snmpset snmpbulkwalk snmpbulkget snmpgetnext snmptable snmptrap snmpstatus": {` -[cAX] ?SECRET`},

	// Clouds and clusters
	"aws": {`(?i) set \S*(?:secret_access_key|token) SECRET`, ` put-parameter (?:\S+ )*?--value[ =]SECRET`},
	"az":  {` login (?:\S+ )*?-p SECRET`, ` secret set (?:\S+ )*?--value[ =]SECRET`},
	"docker podman oc cf helm buildah skopeo nerdctl": {` login (?:\S+ )*?-p ?SECRET`, ` --(?:src-|dest-)?creds[ =][^ :]+:(\S+)`, `^ auth ARG SECRET`},
	"consul nomad":      {` -encrypt[ =]SECRET`},
	"kubectl":           {` --from-literal[ =][^ =]+=(\S+)`},
	"vault bao":         {`^ (?:login|operator unseal|unseal)(?: -\S+=\S+| -no-\S+)* ([^ =-]+(?:-[^ =]+)*=*) `},
	"mc":                {` (?:alias set|host add) ARG ARG ARG SECRET`, ` user add ARG ARG SECRET`},
	"gh":                {` secret set (?:\S+ )*?(?:-b|--body)[ =]SECRET`},
	"npm yarn pnpm git": {`(?i) config (?:\S+ )*?\S*(?:token|password|_auth) SECRET`},

	// Keys and archives
	"openssl":                         {` -[kK] SECRET`, ` pass:(\S+)`, `^ passwd (?:-salt \S+ |-\S+ )*([^ <>)-][^ )]*)`},
	"7z 7za 7zr 7zz rar unrar winrar": {` -h?p([^ -]\S*)`},
	"zip unzip":                       {` -[a-z]*P ?SECRET`},
	"keytool jarsigner":               {` -(?:(?:src|dest)?(?:store|key)pass|new) SECRET`},
	"echo printf yes":                 nil, // see standardInput

	"mkdir cp install ssh scp sftp rsync psql pg_dump ps lsof netstat ss journalctl systemctl iptables ip6tables nc ncat nmap tcpdump " +
		"strace gdb tar grep find cat ls rm mv chown chmod adduser userdel passwd su id gpasswd": nil,
}

// program is an entry of usages, compiled when a text first names it.
type program struct{ usages func() []*regexp.Regexp }

var programs = sync.OnceValue(func() map[string]*program {
	placeholders := strings.NewReplacer("SECRET", `([^ <>-]\S*)`, "ARG", `[^ -]\S*`)
	byName := map[string]*program{}
	for names, expressions := range usages {
		p := &program{sync.OnceValue(func() (compiled []*regexp.Regexp) {
			for _, expr := range expressions {
				compiled = append(compiled, regexp.MustCompile(placeholders.Replace(expr)))
			}
			return compiled
		})}
		for name := range strings.FieldsSeq(names) {
			byName[name] = p
		}
	}
	return byName
})
