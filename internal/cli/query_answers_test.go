package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/test/testbed"
)

// An answer is what a call gives on queryLogs. In its rows, @10:02 stands for that time on 1 January.
type answer struct {
	args []string
	rows []string
}

func answerTo(call string, rows ...string) answer { return answer{strings.Fields(call), rows} }

var knownAnswers = []answer{
	answerTo("address --set ip="+suspect,
		"@10:00,vpcflow,TCP,10.0.0.1 port 22,ACCEPT,eni-1",
		"@10:01,alb_connection,TLSv1.2,port 443,Success,",
		"@10:02,alb,GET,https://h:443/a?q=1,200,curl",
		"@10:03,cloudfront,GET,h/a,200,curl",
		"@10:04,waf,GET,/login,BLOCK by sqli,",
		"@10:05,cloudtrail,ConsoleLogin,signin.amazonaws.com,Success,arn:root",
		"@10:06,access,REST.GET.OBJECT,pics/a/my%2520cat.jpg,200,ann",
		"@10:07,route53_resolver,A,a.example.,NOERROR,i-1",
		"@10:08,network_firewall,TCP alert,10.0.0.1 port 443,blocked by no tls,fw",
		"@10:10,nlb,TLS,h,tlsv12,",
		"@10:11,elb,GET,http://h:80/,200,curl"),
	answerTo("address --from 2024-01-01T10:03 --to 2024-01-01T10:05 --set ip="+suspect,
		"@10:03,cloudfront,GET,h/a,200,curl", "@10:04,waf,GET,/login,BLOCK by sqli,"),

	answerTo("s3-errors", "403,AccessDenied,REST.GET.OBJECT,2,2", "403,AccessDenied,REST.DELETE.OBJECT,1,1"),
	{[]string{"s3-object", "--set", "key=a/my cat.jpg"}, []string{
		"@10:06,REST.GET.OBJECT,200,ann,192.0.2.1,pics,a/my%2520cat.jpg",
		"@10:24,REST.DELETE.OBJECT,403,bob,192.0.2.2,pics,a/my%2520cat.jpg",
		"@10:25,BATCH.DELETE.OBJECT,204,ann,192.0.2.3,pics,a/my%20cat.jpg",
	}},
	answerTo("s3-deletes",
		"@10:25,BATCH.DELETE.OBJECT,ann,192.0.2.3,pics,a/my%20cat.jpg", "@10:26,REST.DELETE.OBJECT,ann,192.0.2.3,pics,b/dog.jpg"),
	{[]string{"s3-deletes", "--set", "prefix=a/my c"}, []string{"@10:25,BATCH.DELETE.OBJECT,ann,192.0.2.3,pics,a/my%20cat.jpg"}},
	answerTo("s3-top-downloads", "pics,b/dog.jpg,2,130", "pics,a/my%2520cat.jpg,1,100"),
	answerTo("s3-top-requesters", "anonymous,REST.GET.OBJECT,4,616",
		"ann,BATCH.DELETE.OBJECT,1,0", "ann,REST.DELETE.OBJECT,1,0", "ann,REST.GET.OBJECT,1,100", "bob,REST.DELETE.OBJECT,1,243"),
	answerTo("s3-anonymous", "pics,REST.GET.OBJECT,2,2,@10:21"),

	answerTo("alb-errors", "10.0.0.1,80,500,500,2,@11:01,arn:group", "10.0.0.2,80,500,500,1,@10:22,arn:group",
		",,500,500,1,@12:00,arn:orders", ",,500,500,1,@12:01,arn:search", ",,503,,1,@11:00,arn:group"),
	answerTo("alb-failing-paths",
		"GET,https://h:443/b,500,2", "GET,https://h:443/c,500,2", "GET,https://h:443/a,404,1", "GET,https://h:443/a,500,1", "GET,https://h:443/a,503,1"),
	answerTo("alb-slow-paths", "https://h:443/c,2,40,3000,3000", "https://h:443/b,2,300,2500,2500", "https://h:443/a,3,20,30,30"),
	answerTo("alb-slow-targets", ",,1,3000,3000,3000,arn:search", "10.0.0.2,80,1,2500,2500,2500,arn:group",
		"10.0.0.1,80,4,20,300,300,arn:group", ",,1,40,40,40,arn:orders"),
	answerTo("alb-top-clients", "192.0.2.3,4,4,400", "192.0.2.2,3,3,300", "192.0.2.1,1,0,100"),
	answerTo("alb-by-hour", "@10:00,4,1,2", "@11:00,2,0,2", "@12:00,2,0,2"),
	answerTo("alb-tls-failures", "192.0.2.3,443,Failed:ClientCertUntrusted,2,@10:22"),
	answerTo("alb-tls-versions", "TLSv1.2,AES,3,2", "TLSv1.3,CHACHA,1,1"),

	answerTo("cloudfront-misses", "h,/b,2,3", "h,/a,1,2"),
	answerTo("cloudfront-hit-rate", "@10:00,2,1,67", "@11:00,0,2,0"),
	answerTo("cloudfront-errors", "h,/b,502,OriginDnsError,1"),
	answerTo("cloudfront-top-clients", "192.0.2.1,1,500", "192.0.2.2,3,210", "192.0.2.3,2,40"),

	answerTo("vpc-top-talkers", "192.0.2.2,10.0.0.1,2,1000", "192.0.2.1,10.0.0.1,1,900"),
	answerTo("vpc-rejected", "192.0.2.3,10.0.0.1,22,6,2,@10:23", "192.0.2.2,192.0.2.1,80,6,1,@10:25", "192.0.2.3,10.0.0.2,23,6,1,@10:24"),
	answerTo("vpc-scanners", "192.0.2.3,2,2,3", "192.0.2.2,1,1,1"),
	answerTo("vpc-port", "192.0.2.3,10.0.0.1,REJECT,2,80,@10:23", "192.0.2.1,10.0.0.1,ACCEPT,1,900,@10:00"),

	answerTo("cloudtrail-root", "@10:05,1,signin.amazonaws.com,ConsoleLogin,192.0.2.1,Success"),
	answerTo("cloudtrail-no-mfa", "@10:05,arn:root,192.0.2.1"),
	answerTo("cloudtrail-failed-logins", "bob,192.0.2.3,2,@10:22"),
	answerTo("cloudtrail-denied", "arn:ann,iam.amazonaws.com,DeleteUser,AccessDenied,2,@10:29",
		"arn:bob,ec2.amazonaws.com,DeleteSecurityGroup,Client.UnauthorizedOperation,1,@10:31"),
	answerTo("cloudtrail-iam-changes", "@10:25,arn:ann,AttachUserPolicy,bob,arn:admin,192.0.2.2", "@10:27,arn:bob,CreateRole,etl,,192.0.2.2"),
	answerTo("cloudtrail-security-groups", "@10:30,arn:bob,AuthorizeSecurityGroupIngress,eu-west-1,sg-1"),
	answerTo("cloudtrail-access-key --set key=KEY1", "192.0.2.2,iam.amazonaws.com,AttachUserPolicy,1,0,@10:25,@10:25",
		"192.0.2.2,iam.amazonaws.com,ListUsers,1,0,@10:26,@10:26", "192.0.2.3,iam.amazonaws.com,DeleteUser,2,2,@10:28,@10:29"),

	answerTo("waf-blocked", "sqli,REGULAR,,3,2,acl", "common,MANAGED_RULE_GROUP,BadBots,1,1,acl", "common,MANAGED_RULE_GROUP,NoUserAgent,1,1,acl",
		`"`+strings.ReplaceAll(oddText, `"`, `""`)+`",REGULAR,,1,1,acl`),
	answerTo("waf-rule --set rule=NoUserAgent", "GET,/x,BLOCK,1,1"),
	answerTo("waf-blocked-clients", "192.0.2.2,NL,3,1", "192.0.2.3,NL,2,1", "192.0.2.1,NL,1,0"),
	{[]string{"waf-rule", "--set", "rule=" + oddText}, []string{"GET,/odd,BLOCK,1,1"}},

	answerTo("dns-top-names", "a.example.,2,2", "bad.example.,1,1", "typo.example.,1,1"),
	answerTo("dns-failures", "bad.example.,192.0.2.3,NOERROR,BLOCK,1", "typo.example.,192.0.2.2,NXDOMAIN,,1"),
	answerTo("firewall-alerts", "fw,7,no tls,blocked,2,2"),
	answerTo("firewall-top-talkers", "192.0.2.3,10.0.0.1,443,TCP,1,200", "192.0.2.2,10.0.0.1,443,TCP,2,150"),
}

var shortTime = regexp.MustCompile(`@(\d\d:\d\d)`)

// queryBed has the S3 access logs of queryLogs as its own dataset.
type queryBed struct{ eventBed }

func newQueryBed(t *testing.T, bed testbed.Maker, settings ...string) queryBed {
	b := queryBed{eventBed{bed(t, settings...)}}
	b.deliver(testbed.Day, 1, strings.Join(queryLogs()["s3access"], "\n")+"\n")
	return b
}

// add adds a dataset, and loads the lines if there are any.
func (b queryBed) add(name, settings string, lines ...string) {
	b.T.Helper()
	source := strings.TrimSuffix(b.Dataset.Config.Source, "/") + "-" + name
	text, err := os.ReadFile(b.ConfigPath)
	require.NoError(b.T, err)
	require.NoError(b.T, os.WriteFile(b.ConfigPath, fmt.Appendf(text, "  %s: {source: %q, %s}\n", name, source, settings), 0o644))
	if len(lines) == 0 {
		return
	}
	raw, err := project.OpenStore(b.T.Context(), source, b.Dataset.Config.AWS)
	require.NoError(b.T, err)
	require.NoError(b.T, raw.Put(b.T.Context(), keyOn(testbed.Day, 1), []byte(strings.Join(lines, "\n")+"\n")))
	b.load(name, testbed.Day)
}

func (b queryBed) call(args ...string) (stdout, notes string, status int) {
	var out, err strings.Builder
	status = Main(append([]string{"-c", b.ConfigPath}, args...), nil, &out, &err)
	return out.String(), strings.Join(strings.Fields(err.String()), " "), status
}

func (b queryBed) check(t *testing.T, want answer) (notes string) {
	t.Helper()
	out, notes, status := b.call(append([]string{"query", "-o", "csv"}, want.args...)...)
	_, rows, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	assert.Equal(t, exitDone, status, notes)
	assert.Equal(t, shortTime.ReplaceAllString(strings.Join(want.rows, "\n"), "2024-01-01 $1:00.000"), rows)
	return notes
}

func checkKnownAnswers(t *testing.T, bed testbed.Maker) {
	b := newQueryBed(t, bed)
	for format, lines := range queryLogs() {
		if format != "s3access" {
			// Iceberg's timestamps have another precision, which address has to join with the others'.
			b.add(format, fmt.Sprintf("format: %s, transactional: %t", format, format == "elb"), lines...)
		}
	}
	b.add("unloaded", "format: nlb")
	for _, want := range knownAnswers {
		t.Run(want.args[0], func(t *testing.T) {
			if notes := b.check(t, want); want.args[0] == "address" {
				assert.Contains(t, notes, "unloaded has no table yet, so it is left out")
			} else {
				assert.Empty(t, notes)
			}
		})
	}
}
