const LABEL_PART = /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i;

/**
 * An annotation holds all the tags, and a label each one that fits. The prefix keeps a launch's tags from setting a
 * label that means something to the cluster, such as a namespace's Pod Security level.
 */
export function tagsAsMetadata(
  tags: ReadonlyMap<string, string>,
): Record<'labels' | 'annotations', Record<string, string>> {
  const fitting = [...tags].filter(
    ([name, value]) => name !== '' && LABEL_PART.test(name) && LABEL_PART.test(value),
  );
  return {
    labels: Object.fromEntries(fitting.map(([name, value]) => [`tags.grainyard/${name}`, value])),
    annotations: tags.size > 0 ? { 'grainyard/tags': JSON.stringify(Object.fromEntries(tags)) } : {},
  };
}
