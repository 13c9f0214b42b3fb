package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/privacy"
)

const keyed = "mask_key: env:KEY\n"

func TestRulesAreReadInAnyOrder(t *testing.T) {
	rulesOf := func(text string) privacy.Rules { return mustParse(t, minimal+text+keyed).Datasets["access"].Rules }
	rules := rulesOf("    skip_rows:\n      - {useragent: curl, remoteip: 192.0.2.7}\n      - {key: {matches: 'healthz$'}}\n" +
		"    mask: {remoteip: Truncate_IP, requester: hash}\n")
	require.Equal(t, map[string]privacy.Mask{"remoteip": privacy.TruncateIP, "requester": privacy.Hash}, rules.Mask)
	require.Equal(t, []privacy.Condition{{Column: "key", Matches: "healthz$"}}, rules.Skip[0])
	require.Equal(t, privacy.Condition{Column: "useragent", Equals: "curl"}, rules.Skip[1][1])
	require.Empty(t, rules.Skip[1][0].Equals, "receipts store the rules, and the column is masked")

	reordered := rulesOf("    mask:\n      requester: hash\n      RemoteIP: truncate_ip\n" +
		"    skip_rows:\n      - key:\n          matches: healthz$\n      - remoteip: 192.0.2.7\n        useragent: curl\n")
	require.Equal(t, rules.ID(), reordered.ID())
	require.True(t, rulesOf("    skip_rows: []\n    mask: {remoteip: keep}\n").IsZero())
}

func TestMistakesInRules(t *testing.T) {
	for text, want := range map[string]string{
		"skip_rows: {useragent: curl}":               "must be a list",
		"skip_rows: [curl]":                          "needs columns and their values",
		"skip_rows: [{}]":                            "needs columns and their values",
		"skip_rows: [{agent: curl}]":                 `no column "agent"`,
		"skip_rows: [{useragent: [curl, wget]}]":     "an entry for each",
		"skip_rows: [{useragent: {match: curl}}]":    "{matches:",
		"skip_rows: [{useragent: }]":                 "needs one value",
		"skip_rows: [{useragent: “curl”}]":           "curly quotes",
		"skip_rows: [{bytessent: many}]":             "never holds",
		"skip_rows: [{key: {matches: '('}}]":         "RE2",
		"skip_rows: [{key: {matches: 'healthz|'}}]":  "skip every row",
		`skip_rows: [{key: {matches: "healthz\b"}}]`: "single quotes",
		"mask: [remoteip]":                           "columns and their masks",
		"mask: {ip: remove}":                         `no column "ip"`,
		"mask: {remoteip: truncate}":                 "use truncate_ip",
		"mask: {remoteip: }":                         "no mask for remoteip",
		"mask: {bytessent: hash}":                    "is for text",
		"mask: {requester: hash}":                    "add mask_key",
		"masks: {remoteip: remove}":                  "unknown key",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := Parse(testPath, []byte(minimal+"    "+text+"\n"))
			wantUsage(t, err, ":5:", want)
		})
	}
}

func TestAKeyInTheConfigIsRefusedAndNotShown(t *testing.T) {
	const key = "f00dfacef00dfacef00dfacef00dface"
	for _, place := range []string{key, "env:" + key, "env:KEY=" + key, "[" + key + "]", "{value: " + key + "}"} {
		for _, indent := range []string{"", "    "} {
			_, err := Parse(testPath, []byte(minimal+indent+"mask_key: "+place+"\n"))
			wantUsage(t, err, ":5:", "mask_key")
			require.NotContains(t, err.Error(), key)
		}
	}
	const secret = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:daybook-AbCdEf"
	require.Equal(t, secret, mustParse(t, minimal+"    mask_key: "+secret+"\n"+keyed).Datasets["access"].MaskKey)
}

func TestAthenaTakesEveryRuleButHash(t *testing.T) {
	hashed := onAthena + "    mask: {requester: hash}\n" + keyed
	_, err := Parse(testPath, []byte(hashed))
	wantUsage(t, err, "engine: local")
	mustParse(t, strings.Replace(hashed, "athena", "local", 1))

	c := mustParse(t, onAthena+"    mask: {remoteip: truncate_ip}\n")
	require.False(t, c.OnAthena(c.Datasets["access"]), "a table of raw logs would show the values")
}

func TestAMaskedDatasetArchivesOnlyWhenToldTo(t *testing.T) {
	masked := minimal + "    mask: {remoteip: remove}\n"
	require.Contains(t, mustParse(t, masked).Datasets["access"].ArchiveRefusal(), "archive_unmasked: true")
	require.Empty(t, mustParse(t, masked+"    archive_unmasked: true\n").Datasets["access"].ArchiveRefusal())
}
