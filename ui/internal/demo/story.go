package demo

import "time"

// firstDay begins the month before last, so that last month has a whole one to be compared with.
func firstDay(now time.Time) time.Time {
	year, month, _ := now.UTC().Date()
	return time.Date(year, month-2, 1, 0, 0, 0, 0, time.UTC)
}

// storyAccount had a launch on the first Tuesday after the 3rd of last month.
func storyAccount(now time.Time) Account {
	launch := firstDay(now).AddDate(0, 1, 3)
	for launch.Weekday() != time.Tuesday {
		launch = launch.Add(day)
	}
	const margin = 2
	return Account{Now: now, Days: int(now.Sub(firstDay(now))/day) + margin, RowsPerDay: 1200, Launch: launch}
}
