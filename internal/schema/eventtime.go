package schema

// EventTime says where a row has the time at which its event happened. The zero value is nowhere.
type EventTime struct {
	Column string
	IsDate bool
	Clock  string // With a date, the column of text that has the time of day, or "".
	// Instants are timestamp columns for rows that lack the date or the clock, the better first. They are set only with a Clock.
	Instants [2]string
}
