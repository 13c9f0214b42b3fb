package privacy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/privacy"
)

func TestWhichRowsAreSkipped(t *testing.T) {
	f := formatOf(t, specOf("alb"))
	row, _ := onlyRow(t, f, albRecord("192.0.2.70:4711", "http://example.com/healthz", "ELB-HealthChecker/2.0", "-"))
	// A bar parts the entries, and a space the conditions of one.
	for rules, want := range map[string]bool{
		"user_agent=ELB-HealthChecker/2.0": true, "user_agent=ELB-HealthChecker": false, "user_agent=elb-healthchecker/2.0": false,
		"client_ip=192.0.2.70": true, "client_ip=192.0.2.7": false,
		"elb_status_code=200": true, "elb_status_code=+0200": true, "elb_status_code=20": false, "elb_status_code~^2": true,
		"redirect_url=-": true, "user_agent=-": false, "redirect_url~.*": false,
		"request_url~/healthz$": true, "request_url~/health$": false, "request_url~/health": true, "request_url~^/healthz": false,
		"request_url~(?i)/HEALTHZ$": true, "request_url~/HEALTHZ$": false, "request_url~^http:.*z$": true, `request_url~\.com/(ping)?h`: true,
		"elb_status_code=200 request_verb=GET": true, "elb_status_code=200 request_verb=PUT": false,
		"request_verb=PUT|request_verb=GET": true, "request_verb=PUT|elb_status_code=500": false,
	} {
		for _, masked := range []bool{false, true} {
			var skip [][]privacy.Condition
			for entry := range strings.SplitSeq(rules, "|") {
				var conditions []privacy.Condition
				for text := range strings.FieldsSeq(entry) {
					column, value, isPattern := strings.Cut(text, "~")
					condition, err := privacy.Matches(f, column, value)
					if !isPattern {
						column, value, _ = strings.Cut(text, "=")
						condition, err = privacy.Equals(f, column, value, masked)
					}
					require.NoError(t, err)
					conditions = append(conditions, condition)
				}
				skip = append(skip, conditions)
			}
			filter, err := privacy.NewFilter(privacy.Rules{Skip: skip}, f, nil)
			require.NoError(t, err)
			require.Equal(t, want, filter.Skips(row), "%s, masked: %t", rules, masked)
		}
	}
}

func TestASkipRuleComparesBooleansByMeaning(t *testing.T) {
	f := formatOf(t, specOf("cloudtrail"))
	condition, err := privacy.Equals(f, "readonly", "False", false)
	require.NoError(t, err)
	filter, err := privacy.NewFilter(privacy.Rules{Skip: [][]privacy.Condition{{condition}}}, f, nil)
	require.NoError(t, err)
	for value, want := range map[string]bool{"false": true, "true": false, "null": false} {
		row, _ := onlyRow(t, f, `{"Records":[{"eventTime":"2024-01-01T00:00:00Z","readOnly":`+value+`}]}`)
		require.Equal(t, want, filter.Skips(row), value)
	}
}

func TestAStoredSkipRuleDoesNotSpellAMaskedValue(t *testing.T) {
	condition, err := privacy.Equals(formatOf(t, specOf("alb")), "client_ip", "192.0.2.7", true)
	require.NoError(t, err)
	stored, err := json.Marshal(condition)
	require.NoError(t, err)
	require.NotContains(t, string(stored), "192.0.2.7")
}

func TestASkipRuleThatCannotHoldIsRefused(t *testing.T) {
	f := formatOf(t, specOf("alb"))
	for column, want := range map[string]string{"agent": "there is no column", "time": "use a column of text", "sent_bytes": "never holds"} {
		_, err := privacy.Equals(f, column, "many", false)
		require.ErrorContains(t, err, want)
	}
	_, err := privacy.Matches(f, "request_url", "(?!a)")
	require.ErrorContains(t, err, "does not compile")
}
