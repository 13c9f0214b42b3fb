package doctor

import "context"

// privacyChecks come before the checks of Athena, which reads no logs of a dataset for which a request stands.
func (s *subject) privacyChecks() []check {
	var noRequests, noKey string
	if s.settings.OwnTables() {
		noRequests = "`erase` does not reach tables of your own"
	}
	if !s.settings.Rules.Hashes() {
		noKey = "no column is hashed"
	}
	needs := []string{"credentials", "role", "warehouse"}
	return []check{
		{name: "requests", skip: noRequests, needs: needs, do: s.checkRequests,
			fix: "let daybook list the config's own warehouse and read _daybook/erasures/ in it, as every run does"},
		{name: "mask_key", skip: noKey, needs: needs, do: s.checkMaskKey,
			fix: "give daybook and each worker the key that mask_key names; a secret needs deploy/iam/mask_key.json"},
	}
}

func (s *subject) checkRequests(ctx context.Context) (string, error) {
	d, err := s.project.Dataset(ctx, s.settings.Name)
	if err != nil {
		return "", err
	}
	standing, err := d.Erasures.Standing(ctx, d.Target())
	if standing == nil {
		return "no request to erase stands for it", err
	}
	s.erasing.Store(true)
	detail := "a request to erase stands for it, in " + d.Erasures.URL()
	if s.project.Config.OnAthena(s.settings) {
		detail += ", so the workers load it and not Athena"
	}
	return detail, nil
}

func (s *subject) checkMaskKey(ctx context.Context) (string, error) {
	d, err := s.project.Dataset(ctx, s.settings.Name)
	if err != nil {
		return "", err
	}
	_, err = d.Key(ctx)
	return "read the key at " + s.settings.MaskKey + ", and this revision has hashed with no other", err
}
