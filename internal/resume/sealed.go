package resume

import "fmt"

// Sealed is rows that cannot be read on from an offset, such as a Parquet file or a table.
type Sealed struct {
	Name string
	// Key says which rows these are, and Hash what state they are in.
	Key, Hash string
}

// PlanSealed is Plan for rows that are read whole or not at all. A step's File is a place in all.
func (l Ledger[State]) PlanSealed(all []Sealed, options Options) (*Plan[State], error) {
	p, byKey := l.newPlan(options), map[string]*Log[State]{}
	for _, log := range p.logs {
		if log.Source == options.Source {
			byKey[log.Key] = log
		}
	}
	for i, sealed := range all {
		p.files = append(p.files, &finding[State]{})
		log, isKnown := byKey[sealed.Key]
		switch {
		case !isKnown:
			log = p.newLog()
		case options.Reload && !p.isRead[log]:
		case log.Hash != sealed.Hash:
			return nil, fmt.Errorf("%s has changed since it was loaded, and only logs can be loaded in part; --reload replaces its rows", sealed.Name)
		default:
			p.countPassed(sealed.Name, sealed.Name, log)
			continue
		}
		log.Key, log.Hash, log.Names = sealed.Key, sealed.Hash, remember(log.Names, sealed.Name)
		p.Steps, p.isRead[log], byKey[log.Key] = append(p.Steps, Step[State]{File: i, Log: log.ID, HasLine: true, ReplacesAll: isKnown}), true, log
	}
	return p, nil
}
