// Prints what @michaelhart/meshcore-decoder makes of each packet given in hex.
import decoder from "@michaelhart/meshcore-decoder";

const { MeshCorePacketDecoder } = decoder;
const keyStore = MeshCorePacketDecoder.createKeyStore({ channelSecrets: ["8b3387e9c5cdea6ac9e5edbaa115cd72"] });
const results = [];
for (const hex of process.argv.slice(1)) {
  const packet = await MeshCorePacketDecoder.decodeWithVerification(hex, { keyStore });
  const payload = packet.payload.decoded;
  // The decoder reads the ciphertext of a returned path as if it were plaintext, so only its header can be judged.
  const misread = packet.payloadType === decoder.PayloadType.Path;
  results.push({
    valid: packet.isValid && (misread || payload?.isValid !== false),
    type: packet.payloadType,
    hops: packet.pathLength,
    signed: payload?.signatureValid,
    name: payload?.appData?.name,
    message: payload?.decrypted?.message,
  });
}
console.log(JSON.stringify(results));
