package cli

import (
	"fmt"
	"strings"
)

// The addresses in queryLogs. Only suspect is in every format.
const (
	suspect = "192.0.2.1"
	second  = "192.0.2.2"
	third   = "192.0.2.3"

	tenOClock = 1704103200 // On 1 January 2024.
	// oddText is a value that would break a statement, or match too much, if it were not data.
	oddText = `it's \'; 100% _ -- {{dataset}} "é`
)

// queryLogs has a few records of each format, with near misses for each query. It is keyed by format.
func queryLogs() map[string][]string {
	s3 := func(clock, ip, who, operation, key, outcome string) string {
		return fmt.Sprintf(`owner pics [01/Jan/2024:%s:00 +0000] %s %s ID %s %s "GET / HTTP/1.1" %s 100 5 4 "-" "curl" -`,
			clock, ip, who, operation, key, outcome)
	}
	alb := func(clock, ip, target, seconds, statuses, path string) string {
		return fmt.Sprintf(`https 2024-01-01T%s:00.000000Z app/lb/1 %s:4000 %s 0.000 %s 0.000 %s 10 100 "GET https://h:443%s HTTP/1.1" `+
			`"curl" AES TLSv1.2 arn:group "Root=1-1"`, clock, ip, target, seconds, statuses, path)
	}
	connection := func(clock, ip, tls, status string) string {
		return fmt.Sprintf(`2024-01-01T%s:00.000000Z %s 4000 443 %s 0.004 "-" - - %s TID_1`, clock, ip, tls, status)
	}
	edge := func(fields string) string {
		return "2024-01-01\t" + strings.ReplaceAll(fields, " ", "\t") + "\th\tGET\tcurl"
	}
	flow := func(minute int, from, to string, port, bytes int, action string) string {
		return fmt.Sprintf("eni-1 %s %s %d 6 %d %d %s", from, to, port, bytes, tenOClock+60*minute, action)
	}
	call := func(clock, ip, identity, service, name, rest string) string {
		return fmt.Sprintf(`{"eventTime":"2024-01-01T%s:00Z","sourceIPAddress":%q,"userIdentity":{%s},"eventSource":"%s.amazonaws.com",`+
			`"eventName":%q,"awsRegion":"eu-west-1","recipientAccountId":"1",%s}`, clock, ip, identity, service, name, rest)
	}
	login := func(clock, ip, identity, outcome, mfa string) string {
		return call(clock, ip, identity, "signin", "ConsoleLogin",
			fmt.Sprintf(`"responseElements":{"ConsoleLogin":%q},"additionalEventData":{"MFAUsed":%q}`, outcome, mfa))
	}
	const (
		root = `"type":"Root","arn":"arn:root"`
		ann  = `"type":"IAMUser","arn":"arn:ann","userName":"ann","accessKeyId":"KEY1"`
		bob  = `"type":"IAMUser","arn":"arn:bob","userName":"bob"`
	)
	waf := func(minute int, ip, action, rule, path string) string {
		return fmt.Sprintf(`{"timestamp":%d000,"webaclId":"acl","action":%q,"terminatingRuleId":%q,"terminatingRuleType":"REGULAR",`+
			`"httpRequest":{"clientIp":%q,"country":"NL","uri":%q,"httpMethod":"GET"}}`, tenOClock+60*minute, action, rule, ip, path)
	}
	inGroup := func(record, ruleType string, rules ...string) string {
		groups := ""
		for _, rule := range rules {
			groups += fmt.Sprintf(`{"ruleGroupId":"g","terminatingRule":{"ruleId":%q,"action":"BLOCK"}},`, rule)
		}
		return strings.Replace(record, `"REGULAR"`, fmt.Sprintf(`%q,"ruleGroupList":[%s{"ruleGroupId":"h","terminatingRule":null}]`, ruleType, groups), 1)
	}
	lookup := func(clock, ip, name, code, rest string) string {
		return fmt.Sprintf(`{"query_timestamp":"2024-01-01T%s:00Z","srcaddr":%q,"query_name":%q,"query_type":"A","rcode":%q,`+
			`"srcids":{"instance":"i-1"}%s}`, clock, ip, name, code, rest)
	}
	firewall := func(minute int, ip, kind, detail string) string {
		return fmt.Sprintf(`{"firewall_name":"fw","event_timestamp":"%d","event":{"src_ip":%q,"dest_ip":"10.0.0.1","dest_port":443,`+
			`"proto":"TCP","event_type":%q,%[3]q:{%s}}}`, tenOClock+60*minute, ip, kind, detail)
	}
	const dropped = `"action":"blocked","signature_id":7,"signature":"no tls"`

	return map[string][]string{
		"s3access": {
			s3("10:06", suspect, "ann", "REST.GET.OBJECT", "a/my%2520cat.jpg", "200 - 100"),
			s3("10:20", second, "-", "REST.GET.OBJECT", "b/dog.jpg", "206 - 30"),
			s3("10:21", third, "-", "REST.GET.OBJECT", "b/dog.jpg", "200 - 100"),
			s3("10:22", second, "-", "REST.GET.OBJECT", "a/100%25", "403 AccessDenied 243"),
			s3("10:23", third, "-", "REST.GET.OBJECT", "a/100%", "403 AccessDenied 243"),
			s3("10:24", second, "bob", "REST.DELETE.OBJECT", "a/my%2520cat.jpg", "403 AccessDenied 243"),
			s3("10:25", third, "ann", "BATCH.DELETE.OBJECT", "a/my%20cat.jpg", "204 - -"),
			s3("10:26", third, "ann", "REST.DELETE.OBJECT", "b/dog.jpg", "204 - -"),
		},
		"alb": {
			alb("10:02", suspect, "10.0.0.1:80", "0.010", "200 200", "/a?q=1"),
			alb("10:20", second, "10.0.0.1:80", "0.020", "404 404", "/a?q=2"),
			alb("10:21", second, "10.0.0.1:80", "0.300", "500 500", "/b"),
			alb("10:22", second, "10.0.0.2:80", "2.500", "500 500", "/b"),
			alb("11:00", third, "-", "-1", "503 -", "/a"),
			alb("11:01", third, "10.0.0.1:80", "0.030", "500 500", "/a"),
			strings.Replace(alb("12:00", third, "-", "0.040", "500 500", "/c"), "arn:group", "arn:orders", 1),
			strings.Replace(alb("12:01", third, "-", "3.000", "500 500", "/c"), "arn:group", "arn:search", 1),
		},
		"alb_connection": {
			connection("10:01", suspect, "TLSv1.2 AES", "Success"),
			connection("10:20", second, "TLSv1.3 CHACHA", "Success"),
			connection("10:21", third, "TLSv1.2 AES", "Failed:ClientCertUntrusted"),
			connection("10:22", third, "TLSv1.2 AES", "Failed:ClientCertUntrusted"),
			connection("10:23", third, "- -", "-"),
		},
		"nlb": {`tls 2.0 2024-01-01T10:10:00 net/lb/1 l1 ` + suspect + `:4000 10.0.0.1:443 5 2 98 246 - arn:cert - AES tlsv12 - h - - - 2024-01-01T10:10:00`},
		"elb": {`2024-01-01T10:11:00.000000Z lb ` + suspect + `:4000 10.0.0.1:80 0.1 0.1 0.1 200 200 0 29 "GET http://h:80/ HTTP/1.1" "curl" - -`},
		"cloudfront": {
			"#Version: 1.0",
			"#Fields: date time c-ip cs-uri-stem sc-status sc-bytes x-edge-result-type x-edge-detailed-result-type x-host-header cs-method cs(User-Agent)",
			edge("10:03:00 " + suspect + " /a 200 500 Miss Miss"),
			edge("10:20:00 " + second + " /a 200 100 Hit Hit"),
			edge("10:21:00 " + second + " /c 200 100 RefreshHit RefreshHit"),
			edge("10:22:00 " + second + " /b 502 10 Error OriginDnsError"),
			edge("11:00:00 " + third + " /b 200 20 Miss Miss"),
			edge("11:01:00 " + third + " /b 200 20 Miss Miss"),
		},
		"vpcflow": {
			"interface-id srcaddr dstaddr dstport protocol bytes start action",
			flow(0, suspect, "10.0.0.1", 22, 900, "ACCEPT"),
			flow(20, second, "10.0.0.1", 443, 600, "ACCEPT"),
			flow(21, second, "10.0.0.1", 443, 400, "ACCEPT"),
			flow(22, third, "10.0.0.1", 22, 40, "REJECT"),
			flow(23, third, "10.0.0.1", 22, 40, "REJECT"),
			flow(24, third, "10.0.0.2", 23, 40, "REJECT"),
			flow(25, second, suspect, 80, 40, "REJECT"),
			fmt.Sprintf("eni-1 - - - - - %d -", tenOClock),
		},
		"cloudtrail": {`{"Records":[` + strings.Join([]string{
			login("10:05", suspect, root, "Success", "No"),
			login("10:20", second, bob, "Success", "Yes"),
			login("10:21", third, bob, "Failure", "No"),
			login("10:22", third, bob, "Failure", "No"),
			login("10:23", second, `"type":"AssumedRole","arn":"arn:sso"`, "Success", "No"),
			call("10:24", "AWS Internal", root+`,"invokedBy":"AWS Internal"`, "kms", "Decrypt", `"readOnly":true`),
			call("10:25", second, ann, "iam", "AttachUserPolicy", `"readOnly":false,"requestParameters":{"userName":"bob","policyArn":"arn:admin"}`),
			call("10:26", second, ann, "iam", "ListUsers", `"requestParameters":null`),
			call("10:27", second, bob, "iam", "CreateRole", `"requestParameters":{"roleName":"etl"}`),
			call("10:28", third, ann, "iam", "DeleteUser", `"readOnly":false,"errorCode":"AccessDenied"`),
			call("10:29", third, ann, "iam", "DeleteUser", `"readOnly":false,"errorCode":"AccessDenied"`),
			call("10:30", second, bob, "ec2", "AuthorizeSecurityGroupIngress", `"requestParameters":{"groupId":"sg-1"}`),
			call("10:31", second, bob, "ec2", "DeleteSecurityGroup", `"errorCode":"Client.UnauthorizedOperation"`),
			call("10:32", second, bob, "s3", "GetBucketPolicy", `"errorCode":"NoSuchBucketPolicy"`),
		}, ",") + `]}`},
		"waf": {
			waf(4, suspect, "BLOCK", "sqli", "/login"),
			waf(20, second, "BLOCK", "sqli", "/login"),
			waf(21, second, "BLOCK", oddText, "/odd"),
			inGroup(waf(24, third, "BLOCK", "common", "/x"), "MANAGED_RULE_GROUP", "OnlyCounted", "NoUserAgent"),
			inGroup(waf(25, third, "BLOCK", "common", "/y"), "MANAGED_RULE_GROUP", "BadBots"),
			inGroup(waf(26, second, "BLOCK", "sqli", "/z"), "REGULAR", "NoUserAgent"),
			waf(22, second, "ALLOW", "Default_Action", "/"),
			waf(23, third, "ALLOW", "Default_Action", "/"),
		},
		"route53_resolver": {
			lookup("10:07", suspect, "a.example.", "NOERROR", ""),
			lookup("10:20", second, "A.Example.", "NOERROR", ""),
			lookup("10:21", second, "typo.example.", "NXDOMAIN", ""),
			lookup("10:22", third, "bad.example.", "NOERROR", `,"firewall_rule_action":"BLOCK"`),
		},
		"network_firewall": {
			firewall(8, suspect, "alert", dropped),
			firewall(20, second, "alert", dropped),
			firewall(21, second, "netflow", `"bytes":100`),
			firewall(22, second, "netflow", `"bytes":50`),
			firewall(23, third, "netflow", `"bytes":200`),
		},
	}
}
