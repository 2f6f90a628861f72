package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A test decides from its surroundings whether a match is a private value.
type test func(before, value, after string) bool

// pattern finds the first group of expr wherever all the tests hold.
func pattern(c Category, expr string, tests ...test) finder {
	re := regexp.MustCompile(expr)
	return finder{c, func(s string) (found []span) {
		for _, m := range re.FindAllStringSubmatchIndex(s, -1) {
			from, to := m[2], m[3]
			if !slices.ContainsFunc(tests, func(t test) bool { return !t(s[:from], s[from:to], s[to:]) }) {
				found = append(found, span{from, to})
			}
		}
		return found
	}}
}

// reach is how many bytes on each side of a value a test looks at.
const reach = 64

func not(expr string) test {
	re := regexp.MustCompile(expr)
	return func(_, value, _ string) bool { return !re.MatchString(value) }
}

func notAfter(expr string) test {
	re := regexp.MustCompile(`(?:` + expr + `)$`)
	return func(before, _, _ string) bool { return !re.MatchString(before[max(0, len(before)-reach):]) }
}

func notBefore(expr string) test {
	re := regexp.MustCompile(`^(?:` + expr + `)`)
	return func(_, _, after string) bool { return !re.MatchString(after[:min(len(after), reach)]) }
}

func hasDigit(_, value, _ string) bool { return strings.ContainsAny(value, "0123456789") }

// wholeWord is \b for any script, with a hyphen counted as a letter.
func wholeWord(before, _, after string) bool {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	return !inWord(utf8.DecodeLastRuneInString(before)) && !inWord(utf8.DecodeRuneInString(after))
}

func privateAddress(_, value, _ string) bool {
	ip, err := netip.ParseAddr(value)
	carrier := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10) // overlay networks use it
	return err == nil && (ip.IsPrivate() || ip.IsLinkLocalUnicast() || carrier.Contains(ip))
}

func remoteAddress(_, value, _ string) bool {
	ip, err := netip.ParseAddr(value)
	return err == nil && !ip.IsLoopback() && !ip.IsUnspecified()
}

const (
	assigned = `["']?[ \t]*[:=][ \t]*["']?`
	ipv4     = `(\d{1,3}(?:\.\d{1,3}){3})\b`
	hostName = `[\w-]+(?:\.[\w-]+)*`
	login    = `(?:[\w.-]+|<user>)`
	// sshCommand runs from the command's name over its options.
	sshCommand = `\b(?:ssh|scp|sftp|rsync|mosh)(?:[ \t]+-\S+(?:[ \t]+[^\s@-][^\s@]*)?)*[ \t]+`
	// sshTarget also passes over the one source that a copy names first.
	sshTarget = `(?:` + sshCommand + `(?:\S*[./]\S*[ \t]+)?|\b(?:ssh|sftp)://)`
	forge     = `^(?:(?:ssh\.)?github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|localhost|127\.0\.0\.1)$`
	// variable is a reference to a value, a mask over it, or the name of its type.
	variable = `^(?:[$%<{*\[(&]|x+$|\.+$|(?i:pass(?:word)?|secret|token|string|true|false|null|none)$)`
)

var credentials = sync.OnceValue(func() []finder {
	return []finder{
		{Credential, secretsInProse},
		pattern(Credential, `\b[a-zA-Z][\w+.-]*://[^\s/:@]*:([^\s/?#"']+)@`, not(variable)),
		pattern(Credential, `(?i)\b(?:bearer|authorization`+assigned+`(?:basic|token))[ \t]+([\w.~+/=-]{15,}[\w=])`,
			not(`^(?:[a-z._/-]+|[A-Z_]+)$`)),
		pattern(Credential, `(?:(?i:passw(?:or)?d|passphrase)|_(?:SECRET|TOKEN|API_KEY|PASS))=["']?([^\s"'&;,()=\x60]{4,})`,
			not(variable), notBefore(`\(`)),
		pattern(Credential, `(?i:passw(?:or)?d|passphrase)["']?:[ \t]*["']?([^\s"',;()\x60]{6,})`, not(variable), hasDigit),
		// A key that was cut short has no closing line for the rule set to find.
		pattern(Credential, `(-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s+[\w+/=]{16,})+)`),
	}
})

var email = sync.OnceValue(func() finder {
	return pattern(Email, `([\pL\pN][\pL\pN._%+'-]*(?:\[bot\])?@[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,})`,
		not(`^git@|@v?\d+\.\d|\.(?:png|jpe?g|gif|svg|webp|jsx?|tsx?|go|json|ya?ml|patch|tgz|service)$`))
})

// logins go before email, which would take user@host for an address.
var logins = sync.OnceValue(func() []finder {
	return []finder{
		pattern(Host, sshTarget+login+`@(`+hostName+`)`, not(forge)),
		pattern(User, `([\w.-]+)@<host>`, not(`^git$`)),
		pattern(User, `\bssh(?:[ \t]+\S+){0,6}?[ \t]+-l[ \t]+([\w.-]+)`),
		pattern(Port, `\b(?:ssh|scp|sftp)(?:[ \t]+\S+){0,6}?[ \t]+(?:-[pP]|-o[ \t]*Port=)[ \t]*(\d{2,5})\b`, not(`^22$`)),
		pattern(Port, `<host>\]?:(\d{2,5})\b`, not(`^(?:22|80|443)$`)),
	}
})

// absolute holds where a path starts at the root, and not within a relative one or a URL.
var absolute = sync.OnceValue(func() test { return notAfter(`[\pL\pN_.~*})\]-]|<[\w-]+>`) })

var places = sync.OnceValue(func() []finder {
	notVersion := notAfter(`[\w.]|==|(?i:version|release)[ :=]+`)
	return []finder{
		pattern(Home, `((?:/mnt/[a-z]|/var)?/(?:home|Users)/[\pL\pN_-]+(?:\.[\pL\pN_-]+)*)`,
			absolute(), notAfter(`(?:GET|PUT|POST|PATCH|DELETE) |\b[A-Za-z]:`)),
		pattern(Home, `(?i)\b([a-z]:[\\/]+Users[\\/]+(?:[\pL\pN_.-]+(?: [\pL\pN_.-]+)?))[\\/]`),
		pattern(Home, `(?i)\b([a-z]:[\\/]+Users[\\/]+[\pL\pN_-]+)`),
		pattern(Home, `(/root)/`, absolute()),

		pattern(Document, `\b(ep-[a-z0-9-]+)(?:\.[\w-]+)*\.neon\.tech\b`),
		pattern(Document, `\b(?:docs|drive|script)\.google\.com/(?:\S*?/)?(?:d|d/e|s|folders|projects)/([\w-]{20,})`),
		pattern(Document, `(?i)(?:sheet|\bscript|_script|document|database|\bdb|_db|neon\w*)[ _-]?id(?:`+assigned+`| )([\w-]{10,})`,
			hasDigit),

		pattern(Account, `\barn:aws[\w-]*:[\w-]*:[\w-]*:(\d{12})\b`),
		pattern(Account, `\b(\d{12})\.dkr\.ecr\.`),
		pattern(Account, `\b(acct_[A-Za-z0-9]{14,}|org-[A-Za-z0-9]{24})\b`, hasDigit),
		pattern(Account, `(?i)\baccount[ \t]+#?(\d{8,})\b`),
		pattern(Account, `(?i)(?:account|tenant|subscription|project|client|customer|store|app|org|team|user)[ _-]?id(?:`+
			assigned+`| )([\w-]{6,})`, hasDigit),

		pattern(Host, ipv4, privateAddress, notVersion, notBefore(`\.\d`)),
		pattern(Host, `(?:://|://\S*@|(?i:\b(?:host|server|ip|address|tcp))[ :=]+)`+ipv4, remoteAddress, notBefore(`\.\w`)),
		pattern(Host, `(?i)\b(f[cde][0-9a-f]{2}:[0-9a-f:]*[0-9a-f])\b`, privateAddress),
		pattern(Host, `(`+hostName+`\.(?:local|localdomain|lan|internal|intranet|corp|home\.arpa|ts\.net))\b`,
			// File, package and attribute names end in these words too.
			not(`^(?:env|config|settings|compose|docker-compose|self|this|threading|com|org|io|java|jdk|host\.docker)\.`),
			notAfter(`\.|[^/]/`), notBefore(`\.\w|[(-]`)),
		pattern(Repository, `(?:git@<host>:|<host>(?::<port>)?/)([\w.-]+/[\w.-]+)\.git\b`),
	}
})

var bareHost = sync.OnceValue(func() finder {
	return pattern(Host, `\b(?:https?|wss?|ftp|smb|nfs|afp|ssh|git)://(?:[^\s/@]+@)?([a-zA-Z][\w-]*)`, not(forge), notBefore(`\.\w`))
})

// finders lists what applies, in the order it is applied.
func (o Options) finders() []finder {
	var all []finder
	for _, secret := range o.Secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			all = append(all, pattern(Credential, literal(secret)))
		}
	}
	all = append(all, credentials()...)
	if o.Private {
		return append(all, email())
	}
	if home := strings.TrimRight(o.Home, "/"); strings.HasPrefix(home, "/") {
		all = append(all, pattern(Home, literal(home), absolute(), notBefore(`\.?[\pL\pN_-]`)))
	}
	all = slices.Concat(all, logins(), []finder{email()}, places())
	if o.BareHosts {
		all = append(all, bareHost())
	}
	for _, host := range o.Hosts {
		where := `(?:@|://)` // an SSH alias may be an ordinary word
		if strings.Contains(host, ".") {
			where = ``
		}
		all = append(all, pattern(Host, `(?i)`+where+`((?:[\w-]+\.)*`+regexp.QuoteMeta(strings.ToValidUTF8(host, "\uFFFD"))+`)`,
			wholeWord, notBefore(`\.\w`), not(`(?i)`+strings.Replace(forge, `^`, `(?:^|\.)`, 1))))
	}
	for _, repo := range o.Repos {
		if strings.Contains(repo, "/") {
			all = append(all, pattern(Repository, `(?i)`+literal(repo), wholeWord))
		}
	}
	for _, name := range o.Names {
		all = append(all, known(Name, name, `user|username|login|owner|author|committer|name`)...)
	}
	if machine, _, _ := strings.Cut(o.Host, "."); machine != "localhost" {
		all = append(all, known(Host, o.Host, `host|hostname|machine|server`)...)
		all = append(all, known(Host, machine, `host|hostname|machine|server`)...)
	}
	return all
}

// known finds a name that the caller supplied. One plain word, such as "mark" or
// "build", may be ordinary text, so it counts only where it is used as a name:
// after one of the labels, or as a folder in an absolute path.
func known(c Category, name, labels string) []finder {
	name = strings.TrimSpace(name)
	if name == "" {
		return nil
	}
	found := []finder{
		pattern(c, `(?i)\b(?:`+labels+`|logged in as|-by)(?:`+assigned+`| )`+literal(name), wholeWord),
		pattern(c, `(?:^|[\s"'\x60=(])(?:/|~/?)(?:\S*?[/-])?`+literal(name)+`[/-]`),
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		// After a slash it is an owner in a module path, or a folder in the repository.
		found = append(found, pattern(c, `(?i)`+literal(name), wholeWord, notAfter(`\w[/:]`), notBefore(`/`)))
	}
	return found
}

func literal(s string) string {
	return `(` + regexp.QuoteMeta(strings.ToValidUTF8(s, "\uFFFD")) + `)`
}
