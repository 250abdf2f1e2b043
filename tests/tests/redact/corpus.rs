//! Secrets and look-alikes. Every token is made at run time, so that no scanner finds one here.

use daybook_tests::Random;

/// A text, and the parts of it that must not survive.
pub struct Leak {
    pub text: String,
    pub secrets: Vec<String>,
}

/// `<a36>` stands for 36 random characters of alphabet `a`.
const TOKENS: &str = "
    sk-ant-api03-<u95> sk-ant-admin01-<u95> sk-ant-oat01-<u95> sk-ant-ort01-<u95> sk-proj-<u156>
    sk-svcacct-<u48> sk-admin-<u100> sk-<a48> sk-or-v1-<h64> sk-<h32> AIza<u35> AQ.Ab8RN6<u44>
    ya29.<u20> ya29.<u1000> GOCSPX-<u28> gsk_<a52> xai-<u80> pplx-<a48> csk-<a48> nvapi-<u64>
    hf_<l34> r8_<a37> lsv2_pt_<h32>_<h10> lsv2_sk_<h32>_<h10> pcsk_<a6>_<a63> ghp_<a36> gho_<a36>
    ghu_<a36> ghs_<a36> ghr_<a36> github_pat_<a22>_<a59> ghs_<d7>_eyJ<u40>.eyJ<u200>.<u256>
    glpat-<u20> gldt-<u20> glrt-<u27>.01.<a9> npm_<a36> pypi-AgE<u90> cio<a32> rubygems_<h48>
    dckr_pat_<u27> dckr_oat_<u32> AKIA<c16> ASIA<c16> ABSK<b120> <a3>8Q~<u34> AccountKey=<b86>==
    dop_v1_<h64> doo_v1_<h64> dor_v1_<h64> vcp_<u56> vck_<u56> vca_<u56> vcr_<u56> vci_<u56>
    sbp_<h40> sb_secret_<u31> napi_<a64> dapi<h32> hvs.<u95> hvb.<u200> dp.pt.<a43>
    tskey-api-<a12>-<a32> tskey-auth-<a12>-<a32> AGE-SECRET-KEY-1<c58> sk_live_<a99> sk_test_<a24>
    rk_live_<a24> rk_test_<a24> whsec_<a32> xoxb-<d12>-<d13>-<a24> xoxp-<d12>-<d12>-<d13>-<h32>
    xoxc-<d12>-<d12>-<h64> xoxe-1-<a146> xapp-1-A<c10>-<d13>-<h64> SG.<u22>.<u43> <d10>:A<u34>
    lin_api_<a40> ntn_<a46> figd_<u40> sntryu_<h64> shpat_<h32> glsa_<a32>_<h8>
    eyJ<u33>.eyJ<u80>.<u43>";

/// Where `@@` is a token.
const PLACES: &[&str] = &[
    "@@",
    "try this (@@), then tell me",
    "first line\\n@@\\nlast line",
    "a list: '@@', `x`",
    "密钥是@@。",
    "\x1b[32m@@\x1b[0m",
];

/// Where `@@` is a password of any sort.
const PASSWORDS: &[&str] = &[
    "export DB_PASSWORD=@@",
    "PGPASSWORD='@@' psql",
    "docker run -e MYSQL_ROOT_PASSWORD=@@ mysql",
    "SMTP_PASS=@@\nNEXT=1",
    "$env:DB_PASSWORD = \"@@\"",
    "const dbPassword = '@@';",
    "password := \"@@\"",
    "let passphrase: &str = \"@@\";",
    "+CLIENT_SECRET=@@",
    "-  password: @@",
    "     7\tpassword = @@",
    "spring.datasource.password=@@",
    "{\"password\": \"@@\"}",
    r#"{\"user\":\"a\",\"password\":\"@@\"}"#,
    "db:\n  password: @@\n  port: 5432",
    "env:\n  - name: DB_PASSWORD\n    value: @@",
    "{\"name\": \"DB_PASSWORD\", \"value\": \"@@\"}",
    "machine example.com login dev password @@",
    "machine example.com\n  login dev\n  password @@",
    "<password>@@</password>",
    "<add key=\"DbPassword\" value=\"@@\"/>",
    "Server=db;User Id=sa;Password=@@;Encrypt=true",
    "CREATE USER dev WITH PASSWORD '@@';",
    "CREATE USER dev IDENTIFIED BY '@@';",
    "postgres://dev:@@@db.example.com:5432/shop",
    "redis://:@@@cache:6379",
    "dev:@@@tcp(db:3306)/shop",
    "tool --password=@@ --verbose",
    "tool --password @@ --verbose",
    "mysql -u root -p@@ shop",
    "curl -s -u dev:@@ https://example.com",
    "sshpass -p '@@' ssh -p 22 host",
    "docker login -u dev -p @@",
    "openssl enc -aes-256-cbc -pass pass:@@ -in a",
    "openssl pkcs12 -passin env:OLD -passout 'pass:@@'",
    "os.environ[\"DB_PASSWORD\"] = \"@@\"",
    "connect(user=\"a\", password=\"@@\")",
    "'password' => '@@',",
    "const dbPassword =\n  \"@@\";",
    "{\r\n  \"password\":\r\n    \"@@\"\r\n}",
    "DB_PASSWORD=${DB_PASSWORD:-@@}",
    ": \"${DB_PASSWORD:=@@}\"",
    "url: postgres://dev:${DB_PASS:-'@@'}@db",
    "$pw = ConvertTo-SecureString \"@@\" -AsPlainText -Force",
    "ConvertTo-SecureString -AsPlainText -Force -String '@@'",
];

const CONTEXTS: &[&str] = &[
    "API_KEY=<h32>",
    "apiKey: \"<a24>\"",
    "api-key: <a24>",
    "token = \"<h40>\"",
    "GITHUB_TOKEN=<a20>",
    "aws_secret_access_key = <b40>",
    "AKIA<c16>,<l10>/<a29>",
    "PASSWORD=\"<w6> <w5> <w7>\"",
    "POSTGRES_PASSWORD=<w9>",
    "db:\n  password: <w9>\n",
    "[client]\nuser = dev\npassword = <w9>\n",
    "     1\t[pypi]\r\n     2\tpassword = <w9>\r\n",
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  url: <b22>==\n  other: <b12>",
    "apiVersion: v1\ndata:\n  url: <b22>==\nkind: Secret\n",
    "    client-key-data: <b2200>",
    "{\"auths\": {\"ghcr.io\": {\"auth\": \"<b40>\"}}}",
    "{\"env\": {\"BRAVE_API_KEY\": \"<u31>\"}}",
    "//registry.example.com/:_authToken=<h8>-<h4>-<h4>-<h12>",
    "https://example.com/a?access_token=<a32>&page=2",
    "https://example.com/a?X-Amz-Signature=<h64>&page=2",
    "https://example.com/a?sv=2024&sig=<a43>%3D",
    "https://<h40>@example.com/repo.git",
    "https://hooks.slack.com/services/T0123ABCD/B0123ABCD/<a24>",
    "https://discord.com/api/webhooks/123456789012345678/<u68>",
    "curl -H 'Authorization: Bearer <u40>' x",
    "Authorization: Basic <b22>==",
    "{\"Authorization\": \"Token <h40>\"}",
    "x-api-key: <a32>",
    "password: |\n  <a16>\n",
    "password: <w6>.<d5>",
    "#define API_KEY \"<a24>\"",
    "Cookie: theme=dark; sessionid=<a32>; other=<h32>",
    "Set-Cookie: sid=<u26>; Path=/; HttpOnly",
    "tool --token <a30>",
    "DB_PASSWORD_PROD=<w9>",
    "export TOKEN_STAGING=<w8>7",
    "API_KEY_OPENAI_BILLING=<a24>",
    "{\"dbPasswordProd\": \"<w9>\"}",
    "secret_key_prod_eu: <a20>",
    "AZURE_DEVOPS_PAT=<w9>1<w2>2<w9>",
    "{\"JIRA_PAT\": \"<a24>\"}",
    "DB_PW=<w9>",
    "Here is my API key: <a24>, thanks",
    "My api key is <a24>.",
    "- **API key**: `<a24>`",
    "**Access token:** <h32>",
    "Password (staging): <w7>42",
    "the password for alice: <w7>42",
    "| User | dev |\n| Password | <w7>42 |",
    "| **API key** | `<a24>` |",
    "|Password|<a12>9|",
    "| User | Password |\n|---|---|\n| ann | <w7>1 |\n| bob | <w7>2 |",
    "db.example.com:5432:shop:app:<w9>",
    "gh secret set DEPLOY --repo a/b --body \"<w9>\"",
    "gh secret set DEPLOY -b<w9>",
    "echo -n '<w9>' | gh secret set DEPLOY",
    "printf '%s\\n' <w9> | npx wrangler secret put DEPLOY",
    "cd a && echo <w9> | sudo -k -S make install",
    "sudo -S ls <<< \"<w9>\"",
    "echo \"<w9>\"|docker login -u ann --password-stdin",
    "security add-generic-password -a ann -w <w9>",
    "src/.env:3:DATABASE=<w8>",
    "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-A=<w8>\n+A=<w9>\n",
];

const LOOK_ALIKES: &[&str] = &[
    "commit <h40>",
    "TOKEN_URL_PROD=/oauth2/v1 PASSWORD_FILE_PROD=db1.txt API_KEY_ID=<a20> TOKEN_BUDGET_DAILY=100000",
    "SECRET_NAME_PROD=shop-db-2 PASSWORD_HASH_ROUNDS=12 TOKEN_CACHE_MODE=lru2",
    "VERSION_PAT = r\"^v[0-9a-f]{1,4}x2$\"",
    "Your API key: see the dashboard. The API key is stored in the keychain.",
    "| Password | required |\n| API key | The key from step 2 |",
    "| Name | Token |\n|---|---|\n| input | 120000 |",
    "if (password || token2) return",
    "[sudo] password for dev: Sorry, try again.",
    "echo \"$PASSWORD\" | sudo -S ls; echo 3 | sudo tee /proc/x; echo done2 | sudo sort -S 1G",
    "gh secret set DEPLOY --body \"$DEPLOY\"",
    "ports: 127.0.0.1:5432:5432",
    "<h8>-<h4>-<h4>-<h4>-<h12>",
    "toolu_01<a22> msg_01<a22> req_011<a21> call_<a24>",
    "traceparent: 00-<h32>-<h16>-01",
    "\"integrity\": \"sha512-<b86>==\"",
    "golang.org/x/oauth2 v0.21.0 h1:<b43>=",
    "image@sha256:<h64>",
    "ETag: \"<h32>\"",
    "task-<h32> disk-<a24> risk-<a24> flask-<a24> apk-<a24>",
    "npm_config_cache=/tmp/npm hf_hub_download(repo) napi_create_string_utf8 SLOVAKIA",
    "max_tokens=4096 MAX_TOKEN=100000",
    "\"input_tokens\": 123456",
    "eos_token_id=50256, eos_token=\"<|endoftext|>\"",
    "PASSWORD_MIN_LENGTH=12",
    "password: string",
    "  password: string;",
    "fn new(token: &str, password: Option<String>, secret: [u8; 32])",
    "Token::Eof",
    "fn derive(password: &[u8], log_passwd: __u32) { MATCH_PASS = 0x04, }",
    "token = lexer.next()",
    "self.api_key = api_key",
    "client = Client(api_key=api_key, password=db_password)",
    "Password: cfg.Password,",
    "password = getpass()",
    "if password == \"\" {",
    "print(\"password: \" + name + \"!\")",
    "--- PASS: TestParse2 (0.00s)",
    "--- PASS: TestBranch/7_hex_chars (0.00s)",
    "PASS=0; PASS=$((PASS+1))",
    "Integration tests pass: `make test`, and these would pass: `user.Save()`",
    "PASSWORD=$DB_PASSWORD",
    "TOKEN=\"${TOKEN:-}\"",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "API_KEY=$(cat file)",
    "api_key = os.environ[\"API_KEY\"]",
    "apiKey: process.env.API_KEY,",
    "set PASSWORD=%DB_PASSWORD%",
    "API_KEY=op://vault/item/field",
    "password: \"{{ vault_password }}\"",
    "password: {{ .Values.password }}",
    "PASSWORD=\nHOST=db1.example.com",
    "password:\n  minLength: 12",
    "password:\n  \"min_length2\": 12",
    "if not password:\n    \"Nothing to check\"\n",
    "PASSWORD=\n  \"HOST=db1.example.com\"",
    "[REDACTED]\npassword = entered\n",
    "rows = [first]\npassword = entered\n",
    "${PASSWORD:-$FALLBACK} ${PASSWORD:-${OTHER}} ${PASSWORD:?unset} ${API_KEY:-none}",
    "ConvertTo-SecureString $plain -AsPlainText, or ConvertTo-SecureString takes 'strings'",
    "password: \"\"",
    "API_KEY=<your-key>",
    "API_KEY=your-api-key-here",
    "TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    "ANTHROPIC_API_KEY=sk-ant-...",
    "password: ********",
    "\"password\": null",
    "PASSWORD=[REDACTED]",
    "PASSWORD_FILE=/run/secrets/db",
    "TOKEN_URL=https://example.com/oauth2/token",
    "secretName: tls-cert-2024",
    "\"token_type\": \"Bearer\"",
    "SSH_AUTH_SOCK=/tmp/ssh-<a10>/agent.123",
    "PWD=/home/dev OLDPWD=/home",
    "Author: Dev <dev@example.com>",
    "permissions:\n  id-token: write",
    "Send a Bearer token in the Authorization header.",
    "Authorization: Bearer $TOKEN",
    "The password is required, and the token is base64-encoded.",
    "\"password\": \"Enter your password\"",
    "postgres://dev@db:5432/shop http://localhost:8080/a@b",
    "postgres://dev:${PASSWORD}@db/shop",
    "mkdir -p build/out2 && mysql -u root -p shop",
    "docker run -u 1000:1000 -p 8080:80 image",
    "docker login --password-stdin -u dev",
    "  --token string   the token to use",
    "-----BEGIN CERTIFICATE-----\n<b64>\n<b64>\n-----END CERTIFICATE-----",
    "-----BEGIN PUBLIC KEY-----\n<b64>\n-----END PUBLIC KEY-----",
    "if line == \"-----BEGIN PRIVATE KEY-----\" { start() } else if line == \"-----END PRIVATE KEY-----\" {",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<b48> dev@host SHA256:<b43>",
    "pk_live_<a24>",
    "STRIPE_PUBLISHABLE_KEY=pk_live_<a24>",
    "data:image/png;base64,<b4000>/AKIA<c16>+<b400>",
    "//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjoz<b300>",
    "\"signature\": \"Eq<b400>\"",
];

fn alphabet(letter: &str) -> String {
    let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
    let letters = lower.to_uppercase() + lower;
    match letter {
        "a" => letters + digits,
        "u" => letters + digits + "-_",
        "b" => letters + digits + "+/",
        "l" => letters,
        "c" => lower.to_uppercase() + "234567",
        "h" => digits.to_owned() + "abcdef",
        "d" => digits.to_owned(),
        _ => lower.to_owned(),
    }
}

fn fill(template: &str, random: &mut Random) -> Leak {
    static FIELD: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"<([aublchdw])(\d+)>").unwrap());
    let mut secrets = Vec::new();
    let text = FIELD.replace_all(template, |field: &regex::Captures<'_>| {
        let part = random.string(&alphabet(&field[1]), field[2].parse().unwrap());
        // No part of a secret may remain, so both of its ends are checked.
        if part.len() >= 5 {
            let length = part.len().min(10);
            secrets.extend([part[..length].to_owned(), part[part.len() - length..].to_owned()]);
        }
        part
    });
    Leak { text: text.into_owned(), secrets }
}

fn private_keys() -> Vec<String> {
    let mut keys = Vec::new();
    for label in [
        "PRIVATE KEY",
        "RSA PRIVATE KEY",
        "EC PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "ENCRYPTED PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        let (begin, end) = (format!("-----BEGIN {label}-----"), format!("-----END {label}-----"));
        let lines = [&begin, "<b64>", "<b64>", "<b64>", "<b22>==", &end];
        for joint in [
            "\n",
            "\r\n",
            "\\n",
            "\\\\n",
            " ",
            "\n    ",
            "\n+",
            "\n-",
            "\n    12\t",
            "\n    12→",
            "\nconfig/keys/server.txt:12:",
        ] {
            keys.extend([&lines[..], &lines[..4], &lines[2..]].map(|lines| lines.join(joint)));
        }
    }
    keys
}

pub fn leaks(random: &mut Random) -> Vec<Leak> {
    let mut templates = private_keys();
    for token in TOKENS.split_whitespace() {
        templates.extend(PLACES.iter().map(|place| place.replace("@@", token)));
    }
    for password in ["<a16>", "<w6>42", "<w5>7!<a6>", "<h32>"] {
        templates.extend(PASSWORDS.iter().map(|place| place.replacen("@@", password, 1)));
    }
    templates.extend(CONTEXTS.iter().map(|&context| context.to_owned()));
    templates.iter().map(|template| fill(template, random)).collect()
}

pub fn look_alikes(random: &mut Random) -> Vec<String> {
    LOOK_ALIKES.iter().map(|template| fill(template, random).text).collect()
}
