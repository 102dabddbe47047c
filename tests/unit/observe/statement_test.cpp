// Statements: folding records into them, their way through a notice, and asking for them.
#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <weft/error.hpp>

#include "observe/encoding.hpp"
#include "observe/inquiry.hpp"
#include "observe/report/words.hpp"
#include "scenes.hpp"

namespace weft::test {
namespace {

std::int64_t records_in(const Batches& batches) {
  std::int64_t count = batches.left_out;
  for (const Batch& batch : batches.kept) {
    count += batch.count;
  }
  return count;
}

std::string words_for_all(const std::vector<WaitRecord>& records) {
  return threads_in_words({{in_wait("MPI_Waitall", records)}});
}

TEST(Folding, JoinsConsecutiveTagsAndPeers) {
  std::vector<WaitRecord> records;
  for (int tag = 999; tag >= 0; --tag) {
    for (const int peer : {3, 1, 2}) {
      records.push_back(receive(peer, tag, 4 * peer));
    }
  }
  EXPECT_EQ(words_for_all(records),
            "waits in MPI_Waitall for 3000 messages from ranks 1 to 3 with tags 0 to 999 on "
            "MPI_COMM_WORLD (room for 4 to 12 bytes each)");
}

TEST(Folding, KeepsAFewRecordsAndAllWildcardsApart) {
  std::vector<WaitRecord> records;
  records.reserve(dozen);
  for (int tag = 0; tag < 8; ++tag) {
    records.push_back(receive(0, tag));
  }
  EXPECT_EQ(folded(records).kept.size(), 8);
  records.insert(records.end(), {receive(0, 8), receive(ProcessRecord::anybody, 0),
                                 receive(0, EnvelopeRecord::any_tag)});
  EXPECT_EQ(folded(records).kept.size(), 3);
}

TEST(Folding, LosesNoRecordAndKeepsEachWithinABatchsBounds) {
  std::minstd_rand random(1);
  for (const auto& [peers, tags] : {std::pair(3, 100'000), {1000, 4}, {1000, 1000}, {4, 4}}) {
    std::vector<WaitRecord> records(500);
    std::ranges::generate(records, [&random, most_peers = peers, most_tags = tags] {
      return receive(static_cast<int>(random() % most_peers),
                     static_cast<int>(random() % most_tags));
    });
    const Batches batches = folded(records);
    EXPECT_EQ(records_in(batches), 500);
    EXPECT_LE(batches.kept.size(), Folding::most_apart);
    for (const WaitRecord& record : records) {
      EXPECT_TRUE(std::ranges::any_of(batches.kept, [&](const Batch& batch) {
        return batch.peer.rank <= record.peer.rank && record.peer.rank <= batch.last_rank &&
               batch.tag <= record.tag && record.tag <= batch.last_tag;
      }));
    }
  }
}

/// Each is on a communicator of its own, with a long name.
Batches unlike_receives(int count) {
  std::vector<WaitRecord> records(count, receive(1));
  for (int index = 0; index < count; ++index) {
    records[index].object = {ObjectRecord::Kind::intracommunicator, 4U * index, 2, 0,
                             std::string_view(std::string(100, 'c'))};
  }
  return folded(records);
}

TEST(Folding, CountsWhatLiesBeyondItsLimit) {
  const Batches batches = unlike_receives(100);
  EXPECT_EQ(batches.kept.size(), Folding::most_batches);
  EXPECT_EQ(batches.left_out, 100 - Folding::most_batches);
}

TEST(Notices, ShowAStandstillAndItsStatementUntilTheyAreWithdrawn) {
  const auto notice = std::make_unique<Notice>();
  EXPECT_FALSE(notice->standstill() || notice->posted.read());
  notice->posted.write({{receiving(5)}});
  notice->post({.number = 3});
  EXPECT_EQ(notice->standstill().value().number, 3);
  EXPECT_EQ(threads_in_words(notice->posted.read().value()), threads_in_words({{receiving(5)}}));
  notice->withdraw();
  EXPECT_FALSE(notice->standstill() || notice->posted.read());
}

TEST(Notices, KeepTheCountsOfAStatementThatIsTooLong) {
  Statement statement{.threads = std::vector(300, receiving(1)), .requests = unlike_receives(64)};
  const auto notice = std::make_unique<Notice>();
  notice->answer.write(statement);
  statement = notice->answer.read().value();
  EXPECT_GT(statement.threads_left_out, 0);
  EXPECT_EQ(statement.threads.size() + statement.threads_left_out, 300);
  EXPECT_EQ(records_in(statement.requests), 64);
}

RankSnapshot busy_rank() {
  RankSnapshot rank = waiting({receiving(1), in_wait("MPI_Win_lock", {lock_of(0, true)})});
  rank.standstill->other_jobs.add(77);
  rank.statement->requests = folded({receive(2, 3, 8), receive(2, 3, 16)});
  rank.statement->pending_connections.push_back({{4}, {"ucx"}});
  return rank;
}

TEST(Snapshots, SayTheSameAfterTheirWayAsBytes) {
  const JobSnapshot before{.ranks = {busy_rank()}};
  const JobSnapshot after{.ranks = {decode_snapshot(encode(before.ranks[0]))}};
  EXPECT_EQ(report_on({&after, 1}), report_on({&before, 1}));
  EXPECT_EQ(after.ranks[0].standstill.value().other_jobs.kept().front(), 77);
}

TEST(Snapshots, WithAnyByteDamagedAreRefusedOrPrintNoControlCharacter) {
  const std::vector<std::byte> sound = encode(busy_rank());
  int refused = 0;
  for (std::size_t place = 0; place < sound.size(); ++place) {
    for (const std::byte stray : {std::byte{1}, std::byte{0x80}}) {
      std::vector<std::byte> bytes = sound;
      bytes[place] = stray;
      try {
        const JobSnapshot job{.ranks = {decode_snapshot(bytes)}};
        for (const std::string& line : report_on({&job, 1})) {
          EXPECT_EQ(line.find('\1'), std::string::npos);
        }
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(Inquiries, TakeAnAnswerOrElseWhatWasPosted) {
  using Answer = RankSnapshot::Answer;
  std::vector<Notice> notices(4);
  std::vector ranks(4, RankSnapshot{RankSnapshot::Stage::in_mpi, true});
  std::vector<Respondent> asked;
  for (int rank = 0; rank < 4; ++rank) {
    notices[rank].hearing = rank < 3 ? Notice::Hearing::listening : Notice::Hearing::unready;
    notices[rank].posted.write({{receiving(rank)}});
    asked.push_back({&notices[rank], 0, &ranks[rank]});
  }
  ranks[2].running = false;
  notices[0].answer.write({});
  notices[0].answered = 1;
  inquire(asked, std::chrono::milliseconds(5));
  const std::array answers{Answer::given, Answer::none, Answer::ended, Answer::unready};
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_EQ(ranks[rank].answer, answers[rank]);
    EXPECT_EQ(ranks[rank].statement.value().threads.size(), rank == 0 ? 0 : 1);
  }
}

}  // namespace
}  // namespace weft::test
