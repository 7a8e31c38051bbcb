// Package people generates the synthetic contacts that both simulators serve,
// so that a Marketo lead and a Pendo visitor can be joined by email.
package people

import (
	"fmt"
	"strings"
)

// Person is a generated contact at a reserved example domain.
type Person struct {
	First, Last, Email, Company string
	// CompanyIndex is the same for colleagues.
	CompanyIndex int
}

var (
	firstNames = strings.Fields("Ada Bruno Chen Dalia Emil Farah Goran Hana Ivo Jun Kira Luis Mina Noor Otto Priya Rosa Sami Tess Uma Vik Wen Yara")
	lastNames  = strings.Fields("Abara Berg Costa Diaz Endo Falk Gupta Haas Ito Jonas Kim Lund Moreau Novak Okafor Park Rossi Silva Tran")
	brands     = strings.Fields("Alder Birch Cedar Dune Ember Fjord Grove Heron Inlet Juniper Kelp Larch Moss")
	trades     = strings.Fields("Labs Freight Health Foods Energy Media Robotics")
)

// Nth returns the same person for the same n, and a different email for each n.
func Nth(n int) Person {
	first, last := firstNames[n%len(firstNames)], lastNames[n%len(lastNames)]
	company := n % (len(brands) * len(trades))
	brand, trade := brands[company%len(brands)], trades[company%len(trades)]
	return Person{
		First:        first,
		Last:         last,
		Email:        strings.ToLower(fmt.Sprintf("%s.%s%d@%s-%s.example", first, last, n, brand, trade)),
		Company:      brand + " " + trade,
		CompanyIndex: company,
	}
}
