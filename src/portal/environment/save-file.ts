/** A link could not send the token, so a download is read first and then handed to the browser. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
