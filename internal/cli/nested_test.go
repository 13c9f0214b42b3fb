package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/test/testbed"
)

func trailFile(events ...string) string { return `{"Records":[` + strings.Join(events, ",") + "]}\n" }

func nestedTrail(t *testing.T, bed testbed.Maker) eventBed {
	b := eventBed{bed(t, "format: cloudtrail")}
	b.deliver(testbed.Day, 1, trailFile(
		`{"eventID":"1","eventTime":"2024-01-01T10:00:00Z","readOnly":true,"later":"x","userIdentity":{"arn":"arn:a","principalId":"it's",`+
			`"sessionContext":{"attributes":{"mfaAuthenticated":"false"},"webIdFederationData":{"attributes":{"aud":"app","n":1}}}},`+
			`"resources":[{"ARN":"arn:r","accountId":"7"},{"ARN":"arn:s"}],"tlsDetails":{"tlsVersion":"TLSv1.3"}}`,
		`{"eventID":"2","eventTime":"2024-01-01T11:00:00.250Z","userIdentity":{"arn":{"b":1,"a":[2]},"principalId":5,"sessionContext":[1]},`+
			`"resources":[7,null],"tlsDetails":"none"}`,
		`{"eventID":"3","eventTime":"2024-01-01T12:00:00Z","userIdentity":"{\"arn\":\"cut\"","resources":{"ARN":"arn:t"}}`,
		`{"eventID":"4","eventTime":"2024-01-01T13:00:00Z","userIdentity":{"sessionContext":{"webIdFederationData":{"attributes":"x"}}}}`,
	))
	return b
}

// checkNestedTrail has events of the usual shape, and of others.
func (b eventBed) checkNestedTrail() {
	view := strings.TrimSuffix(b.Table(), `"`) + `__nested"`
	b.RequireSelect(`SELECT eventid, eventtime, readonly, useridentity.arn, useridentity.principalid,
		useridentity.sessioncontext.attributes.mfaauthenticated, useridentity.sessioncontext.webidfederationdata.attributes['aud'],
		resources[1].arn, resources IS NULL, tlsdetails.tlsversion FROM `+view,
		"1,2024-01-01T10:00:00Z,true,arn:a,it's,false,app,arn:r,false,TLSv1.3",
		`2,2024-01-01T11:00:00.250Z,NULL,{"b":1,"a":[2]},5,NULL,NULL,NULL,false,NULL`,
		"3,2024-01-01T12:00:00Z,NULL,NULL,NULL,NULL,NULL,NULL,true,NULL",
		"4,2024-01-01T13:00:00Z,NULL,NULL,NULL,NULL,NULL,NULL,true,NULL")
	b.want("--from 2024-01-01 --to 2024-01-01T10:30", "SELECT useridentity.arn FROM "+view, "arn:a")

	b.Configure("format: cloudtrail", "columns: {later: string}")
	b.deliver(testbed.Day, 2, trailFile(`{"eventID":"5","eventTime":"2024-01-01T14:00:00Z","later":"y","userIdentity":{"arn":"arn:e"}}`))
	_, err := b.Convert()
	require.NoError(b.T, err)
	b.Configure("format: cloudtrail", "columns: {later: string}", "transactional: true")
	b.RequireSelect("SELECT eventtime, useridentity.arn FROM "+view+" WHERE later = 'y'", "2024-01-01T14:00:00Z,arn:e")
}

func checkNestedWAF(t *testing.T, bed testbed.Maker) {
	b := eventBed{bed(t, "format: waf")}
	b.deliver(testbed.Day, 1,
		`{"timestamp":1704103200123,"webaclId":"w","responseCodeSent":403,"httpRequest":{"clientIp":"192.0.2.1",`+
			`"headers":[{"name":"Host","value":"example.com"},{"name":"Accept","value":"*/*"}]},`+
			`"rateBasedRuleList":[{"maxRateAllowed":100}],"ruleGroupList":[{"terminatingRule":{"ruleId":"r",`+
			`"ruleMatchDetails":[{"matchedData":["a","b"]}]},"excludedRules":[{"ruleId":"x","exclusionType":"y"}]}]}`+"\n",
		`{"timestamp":1704103201000,"webaclId":"w","httpRequest":{"clientIp":"192.0.2.2","headers":"none"},`+
			`"rateBasedRuleList":[{"maxRateAllowed":"many"}],"ruleGroupList":[{"terminatingRule":null,"excludedRules":null}]}`+"\n")
	view := strings.TrimSuffix(b.Table(), `"`) + `__nested"`
	b.RequireSelect(`SELECT "timestamp", responsecodesent, httprequest.clientip, ratebasedrulelist[1].maxrateallowed,
		rulegrouplist[1].terminatingrule IS NULL, rulegrouplist[1].terminatingrule.rulematchdetails[1].matcheddata[2],
		rulegrouplist[1].excludedrules FROM `+view,
		`1704103200123,403,192.0.2.1,100,false,b,[{"ruleId":"x","exclusionType":"y"}]`, "1704103201000,NULL,192.0.2.2,NULL,true,NULL,NULL")
	headers := "SELECT header.value FROM " + view + " CROSS JOIN UNNEST(httprequest.headers) AS t(header) WHERE lower(header.name) = 'host'"
	if b.Rig != nil { // Trino spreads a struct over columns, where Athena's guide has one.
		headers = "SELECT value FROM " + view + " CROSS JOIN UNNEST(httprequest.headers) AS t(name, value) WHERE lower(name) = 'host'"
	}
	b.RequireSelect(headers, "example.com")
}
