package source

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

const (
	one, two   = "111111111111", "222222222222"
	ymd        = "/2024/01/02/"
	trailText  = `{"Records":[{"eventTime":"2024-01-02T10:00:00Z","eventSource":"s3.amazonaws.com"}]}`
	edgeText   = "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes\n2024-01-02\t10:00:00\tFRA2\t512\n"
	elbText    = `2024-01-02T10:00:00.000000Z old 192.0.2.1:1 10.0.0.1:80 0.1 0.1 0.1 200 200 0 29 "GET http://a/ HTTP/1.1" "curl" - -` + "\n"
	accessName = "2024-01-02-10-00-00-5A1B2C3D4E5F6071"
)

func balancerKey(prefix, account, kind, name string) string {
	return prefix + "AWSLogs/" + account + "/elasticloadbalancing/eu-west-1" + ymd +
		kind + account + "_elasticloadbalancing_eu-west-1_" + name + "_20240102T1000Z_192.0.2.1_x.log"
}

func surveyed(t *testing.T, st store.Store, existing ...*config.Dataset) Survey {
	t.Helper()
	survey, err := TakeSurvey(t.Context(), st, SurveyRequest{Draft: &config.Dataset{}, Existing: existing})
	require.NoError(t, err)
	return survey
}

func datasetOf(root store.Store, p Proposal) *config.Dataset {
	return &config.Dataset{
		Name: p.Spec.Name, Source: root.URL(p.Folder), Format: p.Spec.Name, Columns: p.Spec.Columns,
		Layout: p.Layout, Include: p.Include, Exclude: p.Exclude,
	}
}

// loaded returns the keys that each proposal loads, and fails if one has an unmatched file.
func loaded(t *testing.T, root store.Store, proposals []Proposal) (all []string) {
	t.Helper()
	for _, p := range proposals {
		ds := datasetOf(root, p)
		s, err := New(store.NewFolder(ds.Source), ds)
		require.NoError(t, err)
		unmatched, err := s.AllUnmatched(t.Context())
		require.NoError(t, err)
		require.Empty(t, unmatched.Messages(), "%+v", ds)
		listing, err := s.List(t.Context(), day)
		require.NoError(t, err)
		var keys []string
		for _, o := range listing.Objects {
			keys = append(keys, strings.TrimPrefix(p.Folder+"/"+o.Key, "/"))
		}
		all = append(all, spelled(ds.Format, keys...))
	}
	return all
}

func spelled(name string, keys ...string) string {
	return name + ": " + strings.Join(slices.Sorted(slices.Values(keys)), " ")
}

func TestASurveyGivesEachKindItsOwnFiles(t *testing.T) {
	const logsOf = "AWSLogs/" + one
	kinds := []struct {
		format, text string
		keys, later  []string
	}{
		{"cloudtrail", trailText,
			[]string{logsOf + "/CloudTrail/us-east-1" + ymd + "a.json", "AWSLogs/o-a1b2c3d4e5/" + two + "/CloudTrail/eu-west-1" + ymd + "b.json"},
			[]string{"AWSLogs/o-a1b2c3d4e5/333333333333/CloudTrail/ap-south-1" + ymd + "c.json"}},
		{"alb", junkLine, []string{balancerKey("", one, "", "app.web.1a")}, []string{balancerKey("", two, "", "app.api.1a")}},
		{"nlb", junkLine, []string{balancerKey("", one, "", "net.tcp.1a")}, nil},
		{"elb", elbText, []string{balancerKey("", one, "", "old")}, nil},
		{"alb_connection", junkLine, []string{balancerKey("", one, "conn_log.", "app.web.1a")}, nil},
		{"alb", junkLine, []string{balancerKey("lb/shop/", one, "", "app.a.1"), balancerKey("lb/b[1]/", two, "", "app.b.1")},
			[]string{balancerKey("lb/new/", two, "", "app.c.1")}},
		{"vpcflow", junkLine, []string{logsOf + "/vpcflowlogs/eu-west-1" + ymd + "a.log"}, nil},
		{"vpcflow", junkLine,
			[]string{"AWSLogs/aws-account-id=" + one + "/aws-service=vpcflowlogs/aws-region=eu-west-1/year=2024/month=01/day=02/hour=10/a.log"}, nil},
		{"waf", jsonLine, []string{
			logsOf + "/WAFLogs/cloudfront/acl-2020-01-01" + ymd + "10/05/a.log", logsOf + "/WAFLogs/eu-west-1/CloudTrail" + ymd + "10/05/a.log",
		}, nil},
		{"route53_resolver", jsonLine, []string{logsOf + "/vpcdnsquerylogs/vpc-0a1b" + ymd + "a.log"}, nil},
		{"network_firewall", jsonLine, []string{
			logsOf + "/network-firewall/alert/eu-west-1/fw" + ymd + "10/a.log", logsOf + "/network-firewall/flow/eu-west-1/fw" + ymd + "10/a.log",
		}, nil},
		{"cloudfront", edgeText, []string{logsOf + "/CloudFront/E1.2024-01-02-10.a"}, nil},
		{"cloudfront", edgeText, []string{logsOf + "/CloudFront/E2" + ymd + "E2.2024-01-02-10.a"}, nil},
		{"cloudfront", edgeText, []string{"cdn/E3.2024-01-02-10.a"}, []string{"cdn/E4.2024-01-02-10.a"}},
		{"s3access", logs(day, 1), []string{accessName}, nil},
		{"s3access", logs(day, 1), []string{"s3/" + one + "/eu-west-1/images" + ymd + accessName}, []string{"s3/" + two + "/us-east-1/films" + ymd + accessName}},
		{"jsonl", jsonLine, []string{"app/host1/2024-01-02.jsonl", "app/host2/2024-01-02.jsonl"}, []string{"app/host3/2024-01-02.jsonl"}},
	}
	content := files{
		"README.md": junkLine, "bills/2024-01-02.csv": "a,b\n1,2\n3,4\n", logsOf + "/ELBAccessLogTestFile": junkLine,
		logsOf + "/Config/eu-west-1/2024/1/2/a.json": jsonLine, "AWSLogs/" + two + "/Config/eu-west-1/2024/1/2/a.json": jsonLine,
		logsOf + "/CloudTrail-Digest/us-east-1" + ymd + "a.json": jsonLine,
		balancerKey("", one, "health_check_log_", "app.web.1a"):  junkLine,
	}
	var want []string
	for _, kind := range kinds {
		for _, key := range kind.keys {
			content[key] = kind.text
		}
		want = append(want, spelled(kind.format, slices.Concat(kind.keys, kind.later)...))
	}
	_, st := open(t, config.Dataset{}, content)
	survey := surveyed(t, st)
	require.False(t, survey.Partial)
	require.Equal(t, []Unplaced{
		{logsOf + "/CloudTrail-Digest/", "holds none of the trail's events"},
		{logsOf + "/Config/", "has no preset"},
		{balancerKey("", one, "health_check_log_", "app.web.1a"), "has no preset"},
		{"README.md", "has no date in its path"},
		{"bills/", "looks like csv, which may be no log"},
	}, survey.Unplaced)

	write(t, st, "AWSLogs/"+two+"/GuardDuty/eu-west-1"+ymd+"a.jsonl", jsonLine)
	for _, kind := range kinds {
		for _, key := range kind.later {
			write(t, st, key, kind.text)
		}
	}
	require.ElementsMatch(t, want, loaded(t, st, survey.Proposals))

	var existing []*config.Dataset
	for _, p := range survey.Proposals {
		existing = append(existing, datasetOf(st, p))
	}
	require.Empty(t, surveyed(t, st, existing...).Proposals)
}

func TestASurveyStartsAtAnyLevel(t *testing.T) {
	alb, nlb := balancerKey("", one, "", "app.web.1a"), balancerKey("", one, "", "net.tcp.1a")
	_, st := open(t, config.Dataset{}, files{alb: junkLine, nlb: junkLine})
	for _, root := range []string{"AWSLogs/", "AWSLogs/" + one + "/", "AWSLogs/" + one + "/elasticloadbalancing/", alb[:strings.Index(alb, ymd)+1]} {
		below := store.NewFolder(st.URL(root))
		require.ElementsMatch(t, []string{spelled("alb", alb[len(root):]), spelled("nlb", nlb[len(root):])},
			loaded(t, below, surveyed(t, below).Proposals), root)
	}
}

func TestOneKindOutsideAWSLogsIsLeftToProbe(t *testing.T) {
	_, st := open(t, config.Dataset{}, files{"a/" + accessName: logs(day, 1), "b/x.log": logs(day, 1), "c/2024-01-02.jsonl": jsonLine})
	require.Equal(t, Survey{}, surveyed(t, st))
}

func TestASurveyAddsAPrefixBesideOneThatIsRead(t *testing.T) {
	web, api, shop := balancerKey("web/", one, "", "app.a.1"), balancerKey("api/", one, "", "app.b.1"), balancerKey("shop/", one, "", "app.c.1")
	_, st := open(t, config.Dataset{}, files{web: junkLine, api: junkLine, shop: junkLine})
	survey := surveyed(t, st, &config.Dataset{Name: "web", Source: st.URL("web"), Format: "alb"})
	require.Equal(t, []string{spelled("alb", api, shop)}, loaded(t, st, survey.Proposals))
	require.Equal(t, []Unplaced{{web, "is already read by the dataset web"}}, survey.Unplaced)
}

func TestASurveyTakesNoLogsOfADatasetThatItHasNotSampled(t *testing.T) {
	content := files{}
	for i := 1; i <= 2*foldersPerService; i++ {
		content[fmt.Sprintf("AWSLogs/%012d/CloudTrail/us-east-1%sa.json", i, ymd)] = trailText
	}
	_, st := open(t, config.Dataset{}, content)
	survey := surveyed(t, st, &config.Dataset{Name: "prod", Source: st.URL("AWSLogs"), Format: "cloudtrail", Include: []string{"000000000008/CloudTrail"}})
	require.Empty(t, survey.Proposals)
	require.Len(t, survey.Unplaced, 1)
}

func TestASurveyLeavesOutNoFolderThatLooksLikeADate(t *testing.T) {
	for _, folder := range []string{"202%d/", "2024/0%d/", "2024010%d/", "year=202%d/", "0%d/", "shard=%d/", "s3/202%d/", "s3/2024/%d/"} {
		const trail = "AWSLogs/" + one + "/CloudTrail/us-east-1" + ymd + "a.json"
		content, want := files{trail: trailText}, []string{}
		for i := 1; i <= 2*newestDates; i++ {
			key := fmt.Sprintf(folder, i) + accessName
			content[key], want = logs(day, 1), append(want, key)
		}
		_, st := open(t, config.Dataset{}, content)
		require.ElementsMatch(t, []string{spelled("cloudtrail", trail), spelled("s3access", want...)}, loaded(t, st, surveyed(t, st).Proposals), folder)
	}
}

func TestASurveyFindsEachKindBelowAYear(t *testing.T) {
	content, want := files{}, map[string][]string{}
	for _, year := range []string{"2022", "2023", "2024"} {
		for name, text := range map[string]string{"cloudfront": edgeText, "elb": elbText, "s3access": logs(day, 1)} {
			for _, date := range []string{"2024-01-01", "2024-01-02"} {
				content[year+"/"+name+"/"+date+"/a.log"] = text
			}
			want[name] = append(want[name], year+"/"+name+"/2024-01-02/a.log")
		}
	}
	_, st := open(t, config.Dataset{}, content)
	require.ElementsMatch(t, []string{spelled("cloudfront", want["cloudfront"]...), spelled("elb", want["elb"]...), spelled("s3access", want["s3access"]...)},
		loaded(t, st, surveyed(t, st).Proposals))
}

func TestAStrayInAnIncludedFolderIsStillUnmatched(t *testing.T) {
	const trail = "AWSLogs/" + one + "/CloudTrail/"
	_, st := open(t, config.Dataset{}, files{trail + "us-east-1" + ymd + "a.json": trailText, trail + "copy.json": trailText})
	ds := datasetOf(st, surveyed(t, st).Proposals[0])
	s, err := New(store.NewFolder(ds.Source), ds)
	require.NoError(t, err)
	unmatched, err := s.AllUnmatched(t.Context())
	require.NoError(t, err)
	require.Equal(t, 1, unmatched.Count)
}

// vastBucket makes up its keys as they are asked for. Any request but Page and Open panics.
type vastBucket struct {
	store.Store
	accounts, regions, years int
	listings, opens          int
}

func (b *vastBucket) URL(key string) string { return "s3://vast/" + key }

func (b *vastBucket) Open(_ context.Context, key string) (io.ReadCloser, error) {
	b.opens++
	if !strings.Contains(key, "/") {
		return io.NopCloser(strings.NewReader(logs(day, 1))), nil
	}
	return io.NopCloser(strings.NewReader(trailText)), nil
}

func (b *vastBucket) Page(_ context.Context, folder, after string) (store.Page, error) {
	b.listings++
	var entries []store.Object
	add := func(n int, name func(int) string) {
		for i := range n {
			entries = append(entries, store.Object{Key: folder + name(i), Size: 1})
		}
	}
	fixed := func(names ...string) { add(len(names), func(i int) string { return names[i] }) }
	numbered := func(n int, pattern string, first int) {
		add(n, func(i int) string { return fmt.Sprintf(pattern, first+i) })
	}
	const balancer = one + "_elasticloadbalancing_eu-west-1_"
	switch names := strings.Split(strings.NewReplacer("o-a1b2c3d4e5/", "", "zz/", "").Replace(folder), "/"); {
	case folder == "":
		numbered(10*store.PageSize, "2024-01-02-10-00-00-%016X", 0) // More than the pages that a folder gets.
		fixed("AWSLogs/", "zz/")
	case folder == "zz/":
		fixed("AWSLogs/")
	case len(names) == 2:
		numbered(b.accounts, "%012d/", 1)
		if folder == "AWSLogs/" {
			fixed("o-a1b2c3d4e5/")
		}
	case len(names) == 3 && strings.Contains(folder, "o-"):
		fixed("CloudTrail/")
	case len(names) == 3 && strings.HasPrefix(folder, "zz/"):
		fixed("vpcflowlogs/")
	case len(names) == 3:
		fixed("elasticloadbalancing/", "Config/")
	case len(names) == 4:
		add(b.regions, func(i int) string { return fmt.Sprintf("eu-%c-1/", 'a'+i) })
	case len(names) == 5:
		numbered(b.years, "%d/", 2010)
	case len(names) == 6:
		numbered(12, "%02d/", 1)
	case len(names) == 7:
		numbered(28, "%02d/", 1)
	case names[2] == balancers:
		numbered(store.PageSize+1, balancer+"app.web.1_20240102T1000Z_%d.log", 0)
		fixed(balancer+"net.tcp.1_20240102T1000Z_0.log", "conn_log."+balancer+"app.web.1_20240102T1000Z_0.log")
	default:
		fixed("a.log", "b.log")
	}
	return store.PageOf(entries, after), nil
}

func TestASurveyMakesABoundedNumberOfRequests(t *testing.T) {
	for _, c := range []struct {
		bucket   vastBucket
		listings int
		partial  bool
	}{
		{vastBucket{accounts: 1, regions: 1, years: 1}, 40, false},
		{vastBucket{accounts: 1, regions: 1, years: 15}, 40, false},
		{vastBucket{accounts: 100, regions: 20, years: 15}, 700, false},
		{vastBucket{accounts: 5000, regions: 26, years: 15}, MaxSurveyListings, true},
	} {
		b := &c.bucket
		survey := surveyed(t, b)
		t.Logf("%+v", *b)
		found := map[string]bool{}
		for _, p := range survey.Proposals {
			found[p.Spec.Name] = true
		}
		require.ElementsMatch(t, []string{"s3access", "alb", "nlb", "alb_connection", "cloudtrail", "vpcflow"}, slices.Collect(maps.Keys(found)))
		require.Len(t, survey.Proposals, len(found))
		require.LessOrEqual(t, b.listings, c.listings)
		require.LessOrEqual(t, b.opens, opensPerPlace+2*readPerProposal*len(found))
		require.Equal(t, c.partial, survey.Partial)
	}
}

func TestASurveyKeepsToTheFormatAskedFor(t *testing.T) {
	nlb := balancerKey("", one, "", "net.tcp.1a")
	_, st := open(t, config.Dataset{}, files{balancerKey("", one, "", "app.web.1a"): junkLine, nlb: junkLine})
	survey, err := TakeSurvey(t.Context(), st, SurveyRequest{Wanted: format.Spec{Name: "nlb"}, Draft: &config.Dataset{}})
	require.NoError(t, err)
	require.Equal(t, []string{spelled("nlb", nlb)}, loaded(t, st, survey.Proposals))
}
