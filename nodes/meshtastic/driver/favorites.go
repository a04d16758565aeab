package driver

import (
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// favorite needs the node database read, since the firmware says nothing of a node that is not in it.
func favorite(d *driver, name string) (*mt.AdminMessage, error) {
	num, err := d.find(name)
	known := func(info *mt.NodeInfo) bool { return info.Num == num }
	if err == nil && num != d.view.num() && !slices.ContainsFunc(d.view.others, known) {
		err = apierr.NotFound.Errorf("%s has not heard of %s; list that node in its contacts, or type `advert` there",
			d.spec.Name, name)
	}
	return &mt.AdminMessage{Verb: &mt.AdminMessage_SetFavoriteNode{SetFavoriteNode: num}}, err
}

func unfavorite(d *driver, name string) (*mt.AdminMessage, error) {
	num, err := d.find(name)
	return &mt.AdminMessage{Verb: &mt.AdminMessage_RemoveFavoriteNode{RemoveFavoriteNode: num}}, err
}
