/** The address to link to, only when the whole text is an http or https URL. */
export function findWebAddress(text: string): string | undefined {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text).href : undefined;
}
