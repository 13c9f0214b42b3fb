package source

import (
	"testing"

	"github.com/daybook/daybook/internal/config"
)

func TestWhatLiesBesideTheLogsIsIgnored(t *testing.T) {
	const balancer = "1_elasticloadbalancing_us-east-1_app.web_20240101T0000Z_x.log.gz"
	for _, c := range []struct {
		format, key string
		ignored     bool
	}{
		{"cloudtrail", "AWSLogs/1/CloudTrail-Digest/us-east-1/2024/01/01/x.json.gz", true},
		{"cloudtrail", "1_CloudTrail-Digest_us-east-1_trail_us-east-1_20240101T000000Z.json.gz", true},
		{"cloudtrail", "AWSLogs/1/CloudTrail/us-east-1/2024/01/01/1_CloudTrail_us-east-1_x.json.gz", false},
		{"jsonl", "AWSLogs/1/CloudTrail-Digest/us-east-1/2024/01/01/x.json.gz", false},
		{"cloudtrail", "AWSLogs/o-1/1/CloudTrail-Insight/us-east-1/2024/01/01/x.json.gz", true},
		{"cloudtrail", "AWSLogs/1/CloudTrail-Aggregated/us-east-1/2024/01/01/x.json.gz", true},
		{"cloudtrail", "2024/01/01/1_CloudTrail-Insight_us-east-1_20240101T0000Z_x.json.gz", true},
		{"", "1_CloudTrail-Aggregated_us-east-1_20240101T0000Z_x.json.gz", true},
		{"cloudtrail", "AWSLogs/1/CloudTrail-NetworkActivity/us-east-1/2024/01/01/x.json.gz", false},
		{"alb_connection", "2024/01/01/conn_log_" + balancer, false},
		{"alb_connection", "2024/01/01/" + balancer, true},
		{"alb_connection", "2024/01/01/health_check_log_" + balancer, true},
		{"jsonl", "export/aws-logs-write-test", true},
		{"elb", "AWSLogs/1/ELBAccessLogTestFile", true},
		{"alb", "AWSLogs/1/ELBConnectionLogTestFile", true},
		{"alb", "2024/01/01/conn_log_" + balancer, true},
		{"", "2024/01/01/conn_log." + balancer, true},
		{"alb", "2024/01/01/health_check_log_" + balancer, true},
		{"alb", "2024/01/01/" + balancer, false},
		{"regex", "2024/01/01/conn_log_" + balancer, false},
		{"csv", "aws-programmatic-access-test-object", true},
		{"jsonl", "2024/01/01/_SUCCESS", true},
		{"csv", "2024/01/01/.DS_Store", true},
	} {
		f, err := newFilter("/logs", &config.Dataset{Format: c.format})
		if got := f.ignores(c.key); err != nil || got != c.ignored {
			t.Errorf("%s, format %q: ignored is %v, %v", c.key, c.format, got, err)
		}
	}
}

func TestASourceInsideTheInsightsFolderReadsThem(t *testing.T) {
	f, err := newFilter("s3://logs/AWSLogs/1/CloudTrail-Insight/", &config.Dataset{Format: "cloudtrail"})
	if err != nil || f.ignores("us-east-1/2024/01/01/1_CloudTrail-Insight_us-east-1_20240101T0000Z_x.json.gz") {
		t.Errorf("they are ignored, or: %v", err)
	}
}
