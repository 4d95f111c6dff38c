-- SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
--
-- Shows rxe_like's masked atomics in Wireshark and tshark. It runs after their own InfiniBand
-- dissector, which does not know these opcodes. It also gives standard reads, writes and
-- atomics the field rxe_like.address, so that one filter finds every request for a word.

local proto = Proto("rxe_like", "rxe_like masked atomics")

local BTH_LENGTH = 12
local XRCETH_LENGTH = 4
local AETH_LENGTH = 4

local field = {
	srq = ProtoField.uint32("rxe_like.srq", "XRC SRQ", base.HEX),
	address = ProtoField.uint64("rxe_like.address", "Address", base.HEX),
	rkey = ProtoField.uint32("rxe_like.rkey", "Remote key", base.HEX),
	width = ProtoField.uint8("rxe_like.width", "Width in bytes"),
	compare_add = ProtoField.uint64("rxe_like.compare_add", "Compare or add", base.HEX),
	compare_add_mask = ProtoField.uint64("rxe_like.compare_add_mask", "Compare or add mask",
					     base.HEX),
	swap = ProtoField.uint64("rxe_like.swap", "Swap", base.HEX),
	swap_mask = ProtoField.uint64("rxe_like.swap_mask", "Swap mask", base.HEX),
	old = ProtoField.uint64("rxe_like.old", "Old value", base.HEX),
}
local truncated = ProtoExpert.new("rxe_like.truncated", "The masked atomic's header is cut short",
				  expert.group.MALFORMED, expert.severity.ERROR)

proto.fields = field
proto.experts = { truncated }

-- The opcode of compare-and-swap at each width. The other operations follow it.
local widths = { [4] = 0xc8, [8] = 0xde, [16] = 0xd0, [32] = 0xd4 }
local operations = {
	{ name = "CmpSwap", values = { "swap", "compare_add", "swap_mask", "compare_add_mask" } },
	{ name = "FetchAdd", values = { "compare_add", "compare_add_mask" } },
	{ name = "Acknowledge", values = { "old" }, reply = true },
}

local packets = {}
for width, first in pairs(widths) do
	for i, operation in ipairs(operations) do
		-- With 8 bytes the reply is the standard one.
		if width ~= 8 or not operation.reply then
			packets[first + i - 1] = { operation = operation, width = width }
			packets[first + i - 1 + 0x20] = { operation = operation, width = width, xrc = true }
		end
	end
end

local bth_opcode = Field.new("infiniband.bth.opcode")
local bth_qp = Field.new("infiniband.bth.destqp")
local reth_address = Field.new("infiniband.reth.va")

-- Each value has its words in the order of their addresses, and each word is big-endian.
local function add_values(packet, tvb, at, tree)
	local word = math.min(packet.width, 8)

	tree:add(field.width, packet.width):set_generated()
	for _, name in ipairs(packet.operation.values) do
		for _ = 1, packet.width / word do
			tree:add(field[name], tvb(at, word), tvb(at, word):uint64())
			at = at + word
		end
	end
end

local function dissect(packet, tvb, start, pinfo, tree)
	local operation = packet.operation
	local name = (packet.xrc and "XRC" or "RC") .. " Masked " .. operation.name
	local xrceth = packet.xrc and XRCETH_LENGTH or 0
	local head = operation.reply and AETH_LENGTH or xrceth + 12
	local length = head + packet.width * #operation.values
	local info = string.format("%s QP=0x%06x", name, bth_qp().value)

	if tvb:len() < start + length then
		tree:add(proto, name):add_proto_expert_info(truncated)
		return
	end

	local subtree = tree:add(proto, tvb(start, length), name)

	if not operation.reply then
		local address = tvb(start + xrceth, 8)

		if packet.xrc then
			subtree:add(field.srq, tvb(start + 1, 3))
		end
		subtree:add(field.address, address)
		subtree:add(field.rkey, tvb(start + xrceth + 8, 4))
		info = info .. " Address=0x" .. address:uint64():tohex()
	end
	add_values(packet, tvb, start + head, subtree)
	pinfo.cols.info:set(info)
end

function proto.dissector(_, pinfo, tree)
	local opcode, address = bth_opcode(), reth_address()
	local packet = opcode and packets[opcode.value]

	if packet then
		dissect(packet, opcode.source, opcode.offset + BTH_LENGTH, pinfo, tree)
	elseif address then
		tree:add(field.address, address.range):set_hidden()
	end
end

register_postdissector(proto)
