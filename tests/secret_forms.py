"""Text with a secret, and text without. A form has a line to itself, and ⏎ stands for a line break in it."""

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq7x9Kd2" + "Lm4Tv8Rb1Nc6Wp3Hs5Jf0Gy7Ue2Xa9Dk"
HEX = "9f3c1a7e" + "5b2d8046c7e1f9a3b5d20486"
PASSWORDS = ["Hq4vN8rTz2Kd", "hunter22", "Tr0ub4dor&3x", "S3cr3t!Pa55", "p@ssW0rd#2024", "Winter2025!"]


def _lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


TOKENS = [
    *(
        start + RANDOM
        for start in "sk- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb-12-34- AIza hf_".split()
    ),
    *(start + RANDOM for start in "npm_ hvs. dp.pt. lin_api_ tskey-auth- whsec_ 123456789:AA ya29.".split()),
    *(start + HEX for start in "dapi shpat_ key- SK dop_v1_".split()),
    "AKIA" + RANDOM[:16].upper(),
    HEX + "-us12",
    f"SG.{RANDOM[:22]}.{RANDOM}",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"M{RANDOM[:25]}.GaB3cd.{RANDOM[:38]}",
]
AROUND_A_TOKEN = [
    "§",
    "\x1b[32m§\x1b[0m",
    r"\u001b[1;32m§\u001b[0m",
    "[32m§[0m",
    "请使用§登录",
    r'"one\n§\ntwo"',
    r"\u4e2d§",
    "next=%2Fa%3Fx%3D§%26b",
    "see%20§",
    "(`§`).",
]

WITH_A_PASSWORD = _lines(r"""
DB_PASSWORD_PROD=§
export PGPASSWORD='§'
MYSQL_PWD=§ mysql shop
SMTP_PASS=§
DB_PASSWORD_EU_WEST=§
$env:DB_PASSWORD = "§"
setx DB_PASSWORD "§"
ENV DB_PASSWORD §
${DB_PASSWORD:-§}
DB_PASSWORD ?= §
config["SECRET_KEY"] = "§"
config[:password] = '§'
'password' => '§',
const apiToken: string = "§";
password: Optional[str] = "§"
var dbPassword string = "§"
password := "§"
char password[] = "§";
let password: &'static str = "§";
let password = String::from("§");
password: SecretStr = SecretStr("§")
#define WIFI_PASSWORD "§"
define('DB_PASSWORD', '§');
ds.setPassword("§");
builder.password("§").build()
props.put("password", "§");
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
if password == "§":
connect(host="db", password="§")
requests.get(url, auth=("ann", "§"))
smtp.login("ann@example.com", "§")
new NetworkCredential("ann", "§")
DriverManager.getConnection(url, "ann", "§")
await page.fill('#password', '§')
{"user": "ann", "password": "§"}
{\"password\":\"§\"}
%7B%22password%22%3A%22§%22%7D
{"name": "DB_PASSWORD", "value": "§"}
{"password":⏎    "§"}
spring.datasource.password=§
-Djavax.net.ssl.keyStorePassword=§
db:⏎  password: §⏎  port: 5432
  pass: §
password: >-⏎  §
- name: DB_PASSWORD⏎  value: "§"
variable "db_password" {⏎  type = string⏎  default = "§"⏎}
requirepass §
psk="§"
<password>§</password>
<password>⏎  §⏎</password>
<wsse:Password Type="text">§</wsse:Password>
<Password><![CDATA[§]]></Password>
<add key="DbPassword" value="§" />
<property name="hibernate.connection.password">§</property>
<input name="password" type="password" value="§">
<key>Password</key>⏎<string>§</string>
<user name="ann" password="§"/>
CREATE USER x IDENTIFIED BY '§';
ALTER USER x IDENTIFIED WITH mysql_native_password BY '§';
alter role app with encrypted password '§';
CREATE LOGIN app WITH PASSWORD = N'§';
SET PASSWORD FOR 'a'@'%' = '§';
INSERT INTO users (name, password) VALUES ('ann', '§');
postgres://app:§@db.example.com/shop
redis://:§@cache:6379/0
app:§@tcp(db:3306)/shop
jdbc:oracle:thin:scott/§@db:1521/x
jdbc:mysql://db/shop?user=a&password=§&ssl=true
Server=db;User Id=sa;Password=§;Encrypt=true
host=db user=app password=§ dbname=shop
machine example.com login ann password §
machine example.com⏎  login ann⏎  password §
db.example.com:5432:shop:app:§
*:*:*:app:§
mysql -u root -p§ shop
mysqldump -uroot -p'§' shop
sshpass -p § ssh ann@host
docker login -u ann -p § registry.example.com
az login --service-principal -u app -p §
redis-cli -h cache -a § ping
AUTH with redis-cli AUTH §
sqlcmd -S db -U sa -P '§'
mongosh -u ann -p §
ldapsearch -x -D cn=admin -w §
curl -u ann:§ https://example.com
curl -s https://example.com \⏎  --user "ann:§"
tool --password §
keytool -list -storepass §
openssl rsa -passin pass:§
htpasswd -bc .htpasswd ann §
unzip -P § a.zip
echo '§' | sudo -S ls
echo "root:§" | chpasswd
echo § | docker login --password-stdin
ConvertTo-SecureString "§" -AsPlainText
aws configure set db_password §
gh secret set DB_PASSWORD --body "§"
the staging password is §
The password for the admin account on staging is §, thanks.
I changed the password to `§`.
log in as ann with password §
use § as the password
§ is the root password
Here is the password:⏎⏎§
**Password:** §
| password | § |
| user | password |⏎|---|---|⏎| ann | § |
user,password,role⏎ann,§,admin
creds: admin / §
login: admin/§
credentials are ann:§
pw is §
my password's §
What's the password? It's §
You can log in with admin / §
REDIS_AUTH=§
public string Password { get; set; } = "§";
Password: aws.String("§"),
jwt.sign(payload, "§")
new PDO("mysql:host=x", "root", "§")
cy.get('[name=password]').type('§')
Driver={x};Uid=a;Pwd={§};
net user ann § /add
twine upload -u __token__ -p §
Das Passwort lautet §
Das Datenbankpasswort ist §
la contraseña es §
le mot de passe est §
a senha do banco é §
пароль от сервера: §
Пароль: §
数据库密码是§，不要外传
密码：§
パスワードは§です
비밀번호는 §입니다
""")

WITH_A_KEY = _lines(r"""
STRIPE_KEY=§
API_KEY_OPENAI=§
aws_secret_access_key = §
aws configure set aws_secret_access_key §
//registry.example.com/:_authToken=§
X-Api-Key: §
Ocp-Apim-Subscription-Key: §
PRIVATE-TOKEN: §
Authorization: Bearer §
authorization: Basic §
Authorization%3A%20Bearer%20§
Cookie: theme=dark; sid=§
Set-Cookie: _shop=§; HttpOnly
curl -b "sessionid=§" localhost
https://example.com/a?key=§&b=1
https://example.com/a?sv=1&sig=§
https://§@example.com/a.git
https://hooks.slack.com/services/T01/B02/§
AccountName=a;AccountKey=§==;EndpointSuffix=x
client-key-data: §
vault login §
tool --api-key §
ngrok config add-authtoken §
my API key is §
Here's the token for the CI bot: §
the client secret is §.
我的密钥是§
-----BEGIN OPENSSH PRIVATE KEY-----⏎§⏎-----END OPENSSH PRIVATE KEY-----
"-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----\n"
-----BEGIN PGP PRIVATE KEY BLOCK-----⏎Version: 2⏎⏎§⏎=ab12⏎-----END PGP PRIVATE KEY BLOCK-----
     1→-----BEGIN RSA PRIVATE KEY-----⏎     2→§
§⏎§⏎-----END RSA PRIVATE KEY-----
ann:$apr1$salt1234$§
""")

# The secret is between « and ».
EXACTLY = _lines(r"""
DB_PASSWORD=«swordfish»
password: «swordfish»
POSTGRES_PASSWORD: «swordfishpassword»
password = «swordfish»
pw: x, password = '«swordfish»'
passphrase = "«correct horse battery staple»"
The password is «correct-horse-battery-staple».
my password is "«swordfish»"
The PIN is «482913».
JWT_SECRET=«supersecret»
app.secret_key = "«keyboard cat»"
client_secret: «abcdefghijklmnopqrst»
mysql -uroot -p«swordfish» shop
{"a":"TOKEN=«a1b2c3d4e5»\nPORT=80"}
?password=«a%26b%20c1»&next=1
HEROKU_API_KEY=«123e4567-e89b-12d3-a456-426614174000»
«-----BEGIN EC PRIVATE KEY-----⏎Zq7x9Kd2Lm4Tv8Rb1Nc6Wp3H»⏎⏎Why does it not load?
""")

HARMLESS = _lines(r"""
Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of run 123e4567-e89b-12d3-a456-426614174000
The task-runner-for-nightly-builds-2026 uses sk-learn and sk-learn-compatible-estimators
password = get_password()
password = request.form["password"]
const token = await getToken(user);
this.password = password;
password = hashedPassword
def login(password: str, token: Token | None = None)
connect(password=password, api_key=os.environ['KEY'], token=self.token)
password: z.string().min(8),
password = models.CharField(max_length=128)
password VARCHAR(255) NOT NULL
GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} and max_tokens: 4096
API_KEY=<your key here>
API_KEY=your-api-key
OPENAI_API_KEY=sk-...
GH_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
password: ********
password=[REDACTED] and token: "████████"
PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=12
secretName: shop-tls-2024
token_type: "bearer"
tokenizer = "cl100k_base"
"password": "Enter your password"
fields = ["username", "password", "address1"]
About the token: it expires hourly. The cache key: user42
session: 123e4567-e89b-12d3-a456-426614174000
key: 9fceb02d0ae598e95dc970b74767f19372d61af8
See http://localhost:8080/a@b and git@example.com:shop.git
postgres://user:password@localhost/db and postgres://app:${PW}@db/x
Access token: 15-minute lifetime, max_token: 4096, api_key: STRIPE_API_KEY
Open http://localhost:3000?user=a@b.com with SKIP_FIRST_PASS=true
if token == other: use Bearer authentication
the password is hashed with bcrypt
The password is hashed with Argon2id, and the token is signed with HS256.
The password is wrong.
Password for 'https://ann@localhost:8080':
It reads the access_token (manager.go:176-178)
Pass `verbosity=1` for more
print(f"password={password!r}")
"key_sha256": "16b791a1e04886ccbbb4d448d6ff791267dc458a"
The password reset was fixed in commit 9fceb02d
The password is stored in 1Password.
Das Passwort ist falsch
mysql -u root -p shop
mkdir -p mysql/data && docker run -p 3306:3306 mysql
docker run --name mysql -p 3306:3306 mysql:8
--- PASS: TestLogin2 (0.00s)
PWD=/home/ann/shop
Look for -----BEGIN PRIVATE KEY----- in the file. Never delete invoices.
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl
Use the <private> tag for notes. Never delete invoices.
""")
