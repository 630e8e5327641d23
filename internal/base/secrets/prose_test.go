package secrets_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/base/secrets"
)

// masksMarked checks that mask replaces what stands between « and » on each line, and nothing else.
func masksMarked(t *testing.T, mask func(string) string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text = strings.ReplaceAll(text, "§", filler(12))
		in, want := strings.NewReplacer("«", "", "»", "").Replace(text), regexp.MustCompile(`«[^»]*»`).ReplaceAllString(text, "[masked]")
		if got := mask(in); got != want {
			t.Errorf("%q\n got %q", in, got)
		} else if again := mask(got); again != got {
			t.Errorf("%q, masked again, is %q", got, again)
		}
	}
}

func TestPasswordsInProse(t *testing.T) {
	masksMarked(t, secrets.Mask, strings.Split(`the password is «hunter»
The password for the admin account is «swordfish». Change it soon.
my passphrase was "«correct horse battery»" until today
password has been reset to «dragon», please log in
I changed the root password to «monkey» yesterday
log in as ann with password «sunshine» and look
the password is: «Winter2026!»
the PIN is «4821»
the password is “«blue moon»”
{"note":"the password is \"«blue moon»\"","n":1}
the password for db-1: «letmein»
vpn pw: «hunter» (do not share)
use pw: «hunter» to get in
user: ann password: «hunter» host: db-1
Your temporary password: «maple» expires today
tried password '«hunter»' for ann
ann typed password «Tr0ub4dor» twice
Passwort: «sommer»
le mot de passe est «soleil».
пароль: «солнце»
密码：«dragon»
the credentials are admin/«hunter»
creds: root:«toor»
machine ftp.example login ann password «hunter»
username ann privilege 15 secret 0 «hunter»
snmp-server community «hunter» RO
FTP command: Client "192.0.2.1", "PASS «hunter»"
login attempt [root/«hunter»] failed`, "\n")...)
}

func TestRemarksOnPasswordsStay(t *testing.T) {
	masksMarked(t, secrets.Mask, strings.Split(`Failed password for root from 203.0.113.9 port 22 ssh2
Failed password for invalid user is from 203.0.113.9 port 22 ssh2
Accepted password for ann from 203.0.113.9 port 22 ssh2
The user name or password is incorrect.
password is too short
the password was changed by ann
password for ann is about to expire
Your password is expiring in 3 days
the password is case-sensitive
BAD PASSWORD: The password is shorter than 8 characters
password is set to expire on Friday
login with password authentication failed
connected using password based login
user name and password do not match
unknown user name and password combination
password authentication failed for user "ann"
password check failed for user (ann)
failed to read password: open /run/db: no such file
change password to continue
Password 2026-03-03 expired
secret "db-main" not found
secret default/db-1 was updated
pwd: /home/ann
login: ann
invalid credentials: user/ann not found
Passwort ist falsch
PASS pkg/cart (0.1s)`, "\n")...)
}

func TestTokensInLinks(t *testing.T) {
	masksMarked(t, secrets.Mask, strings.Split(`GET /callback?code=«§§»&state=1 HTTP/1.1
https://a.example/x?auth=«§§»
https://a.example/x?a=1&session=«§§»
https://a.example/x?sid=«9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c»
https://a.example/x?ticket=«ST-1-§§»
https://a.example/x?Expires=1&Signature=«§§»&Key-Pair-Id=K1
https://a.example/x?a=1&amp;key=«§§»
https://a.example/x?a=1\u0026sig=«§§»
https://a.example/password/reset/«§§»
https://a.example/accounts/reset/MQ/«c1x2ab-9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c»/
https://a.example/invite/«§§»?x=1
https://a.example/verify-email/«§§»
https://a.example/x#id_token=«§§»
/x?next=%2Fcb%3Fcode%3D«§§»%26a%3D1
https://a.example/x?t=«§§»&page=2
https://a.example/x?id=§§&q=Y2F0IC9ldGMvcGFzc3dkOyBpZA
/x?api%5Fkey=«hunter»&pass%77d=«hunter»
/x?password=«blue moon rising»&id=1 UNION SELECT 1
/x?password=«hunter» HTTP/1.1
/x?code=404&session=new&key=name
/x?code=phpinfo();system($_GET[1])
/docs/reset/how-to-reset-your-password-in-2026
/download/9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c`, "\n")...)
}

func TestEscapedAndNestedCredentials(t *testing.T) {
	masksMarked(t, secrets.Mask, strings.Split(`{&quot;password&quot;:&quot;«hunter»&quot;}
1,"{""password"":""«hunter»"",""n"":1}"
"{\x22password\x22:\x22«hunter»\x22}"
{\u0022password\u0022:\u0022«hunter»\u0022}
<add key="DbPassword" value="«hunter»"/>
<Data Name='CommandLine'>net user ann &quot;«hunter»&quot; /add</Data>
{"Name":"Password","Value":"«hunter»"}
{"ParameterKey":"DBPassword","ParameterValue":"«hunter»"}
{"key":"db.password","value":{"stringValue":"«hunter»"}}
{"password":["«hunter»"]}
password1=«hunter»&password2=«hunter»&password_confirmation=«hunter»
new_password_confirm=«hunter»
DB_CREDENTIALS=«§»
SLACK_KEY=«§§»
X-Auth: «§§»
X-Session: «§§»
jdbc:oracle:thin:ann/«hunter»@db:1521/x
ann:«$6$saltsalt$§§§»:19000:0:99999:7:::
ALTER USER ann PASSWORD '«hunter»';
SET PASSWORD FOR ann = '«hunter»';
CREATE USER ann IDENTIFIED BY «hunter»;
define('DB_PASSWORD', '«hunter»');
type=EXECVE msg=audit(1.1:7): argc=3 a0="sshpass" a1="-p" a2=«626C7565206D6F6F6E»
type=EXECVE msg=audit(1.1:7): argc=2 a0="mysql" a1=2D70«626C7565206D6F6F6E»
type=EXECVE msg=audit(1.1:7): argc=3 a0="sh" a1="-c" a2=6D7973716C202D70«68756E746572»`, "\n")...)
}

func TestFurtherCommands(t *testing.T) {
	masksMarked(t, secrets.Mask, strings.Split(`cmdkey /add:fs-1 /user:ann /pass:«hunter»
wget --user ann --password «hunter» https://a.example
plink -pw «hunter» ann@host
gpg --batch --passphrase «hunter» -c a
mount -t cifs -o user=ann,pass=«hunter» //fs/a /mnt
influx -username ann -password «hunter»
clickhouse-client --password «hunter»
svn co --username ann --password «hunter» https://a.example
sqlcmd -U sa -P «hunter»
kubeadm join 10.0.0.1:6443 --token «abcdef.0123456789abcdef»
tailscale up --authkey «tskey-auth-§»
consul agent -encrypt «§§=»
ansible all -e ansible_password=«hunter»
terraform apply -var db_password=«hunter»
helm install a --set auth.rootPassword=«hunter»
docker run -e MYSQL_ROOT_PASSWORD=«hunter» mysql
export REDISCLI_AUTH=«hunter»
SSHPASS=«hunter» sshpass -e ssh host
PGPASS=«hunter» run
set -x DB_PASSWORD «hunter»
ENV DB_PASSWORD «hunter»
$cred = New-Object Net.NetworkCredential("ann", "«hunter»")
$p = "«hunter»" | ConvertTo-SecureString -AsPlainText -Force
$env:DB_PASSWORD = "«hunter»"
dsadd user cn=ann -pwd «hunter»
wmic /node:fs-1 /user:ann /password:«hunter» process call create calc
rasdial office ann «hunter»
reg add HKLM\Winlogon /v DefaultPassword /d «hunter» /f
secretsdump.py corp/ann:«hunter»@dc-1
iscsiadm -m node -n node.session.auth.password -v «hunter»
curl -H "X-Vault-Token: «§»" https://a.example
curl -H "PRIVATE-TOKEN: «§»" https://a.example
curl -d "user=ann&pass=«hunter»" https://a.example
curl -x ann:«hunter»@proxy:3128 https://a.example
wp user update ann --user_pass=«hunter»
git clone https://ann:«hunter»@a.example/r.git
rclone config create r sftp pass «hunter»
doctl auth init -t «§§»
gitlab-runner register -r «§§»
mysqladmin -u root password «hunter»
neo4j-admin dbms set-initial-password «hunter»
grafana-cli admin reset-admin-password «hunter»
pihole -a -p «hunter»
echo "ann:«hunter»" | sudo chpasswd`, "\n")...)
}

func TestColumnsOfCredentials(t *testing.T) {
	masksMarked(t, secrets.MaskLines,
		"Export\ntime,user,Password,ip\n1,ann,«hunter»,192.0.2.1\n2,\"b,ob\",\"«a,\"\"b»\",192.0.2.1\n3,eve,' OR 1=1--,192.0.2.1\n4,joe,,192.0.2.1\n",
		"user;api key\nann;«hunter»\n",
		"| user | password |\n| --- | --- |\n| ann | «hunter» |\n",
		"#fields\tts\tuser\tpassword\n1\tann\t«hunter»\n2\tann\t-\n",
		"#Fields: date c-ip cs(Cookie) sc-status\n2026-03-03 192.0.2.1 «sid=abc» 200\n",
		"Wrong password, said ann\nand then, nothing\n",
		"time,user,ip\n1,password,192.0.2.1\n2,ann,192.0.2.1\n",
	)
}
