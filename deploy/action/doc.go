// Package action holds the scripts of the GitHub Action that action.yml, at the top of the repository, describes.
package action
